// Files of the shown photo, and of the whole job.

import { countedPhotos, isMany, narrowedTo } from "../model/job.js";
import { photo, state, subscribe } from "../model/store.js";
import { tallyOf } from "../model/tally.js";
import { failureOf } from "../network/counter.js";
import { packProject } from "../network/projects.js";
import { post, postAbout } from "../network/server.js";
import { downloadZip } from "../vendor/client-zip.js";
import { $, all, attempt, download, stem } from "./dom.js";

const NO_DENSITY = { rows: 1, columns: 1, values: "AAAAAA==" };

/** All that a table needs: each photo's dots or estimate, or why it has none. @param {Job} job */
function forTables(job) {
  const light = ([method, one]) => [
    method,
    one.objects ? { ...one, density: NO_DENSITY, raw_density: NO_DENSITY } : one,
  ];
  const photos = job.photos.map((entry) => ({
    ...entry,
    panels: [],
    error: failureOf(entry) ?? null,
    detections: Object.fromEntries(Object.entries(entry.detections).map(light)),
  }));
  return { record: { ...job, photos } };
}

/** @param {Job} job @param {Entry} entry @param {string} ending */
const exportPhoto = (job, entry, ending, files = state.work.files) =>
  postAbout(narrowedTo(job, { ...entry, panels: [] }), "export", { ending }, files);

/** @param {Job} job @param {Map<string, Blob>} files */
async function* markedPhotos(job, files) {
  for (const entry of countedPhotos(job).filter((one) => tallyOf(job, one)))
    yield { name: `${entry.name}.jpg`, input: await exportPhoto(job, entry, "jpg", files) };
}

export async function saveProject() {
  const { job, work } = state;
  download(await packProject(job, work.files), `${stem(job.name)}.counting`);
}

/** Each gives the file and the end of its name. @type {Record<string, (job: Job) => Promise<[Blob, string]>>} */
const JOB_EXPORTS = {
  table: async (job) => [await post("table", { job: forTables(job) }), "counts.csv"],
  csv: async (job) => [await post("export", { job: forTables(job), ending: "csv" }), "dots.csv"],
  json: async (job) => [await post("export", { job: forTables(job), ending: "json" }), "coco.json"],
  zip: async (job) => [await downloadZip(markedPhotos(job, state.work.files)).blob(), "marked.zip"],
};

async function savePhoto(ending) {
  const [{ job, work }, entry] = [state, photo()];
  if (ending === "counting")
    download(await packProject(narrowedTo(job, entry), work.files), `${stem(entry.name)}.counting`);
  else download(await exportPhoto(job, entry, ending), `${stem(entry.name)}-counted.${ending}`);
}

export function startExports() {
  for (const button of all("[data-export]")) button.onclick = attempt(() => savePhoto(button.dataset.export));
  for (const button of all("[data-export-job]")) {
    button.onclick = attempt(async () => {
      const { job } = state;
      const [file, ending] = await JOB_EXPORTS[button.dataset.exportJob](job);
      download(file, `${stem(job.name)}-${ending}`);
    });
  }
  for (const button of all("[data-saves-project]")) button.onclick = attempt(saveProject);
  subscribe(() => {
    if (!state.job) return;
    const tally = tallyOf(state.job, photo());
    const needs = { counting: true, json: tally?.dots };
    for (const button of all("[data-export]")) {
      const ending = button.dataset.export;
      button.disabled = !(ending in needs ? needs[ending] : tally);
    }
    $("#job-exports").hidden = $("#photo-exports-title").hidden = !isMany(state.job);
  });
}
