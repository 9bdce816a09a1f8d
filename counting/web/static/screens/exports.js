// Files of the shown photo, and of the whole job.

import { countedPhotos, isMany, narrowedTo } from "../model/job.js";
import { isFiltered } from "../model/measures.js";
import { photo, state, subscribe, update } from "../model/store.js";
import { tallyOf } from "../model/tally.js";
import { failureOf } from "../network/counter.js";
import { fetchOutlines, lacksOutlines } from "../network/outliner.js";
import { packProject } from "../network/projects.js";
import { onlyDots, post, postAbout } from "../network/server.js";
import { downloadZip } from "../vendor/client-zip.js";
import { $, all, attempt, download, setText, stem } from "./dom.js";

const NEED_DOTS = ["json", "geojson", "roi.zip", "tif"];

/** Each photo's dots or estimate, or why it has none. @param {Job} job @param {boolean} measured */
async function forTables(job, measured, files = state.work.files) {
  const photos = [];
  for (const entry of job.photos) {
    const needsOutlines = measured || isFiltered(job);
    if (needsOutlines && lacksOutlines(job, entry))
      setText("#export-progress", `Measuring photo ${photos.length + 1} of ${job.photos.length}…`);
    const { outlines } =
      needsOutlines && lacksOutlines(job, entry) ? await fetchOutlines(job, entry, files) : entry;
    photos.push({
      ...onlyDots(entry, false),
      outlines: needsOutlines ? outlines : null,
      error: failureOf(entry) ?? null,
    });
  }
  return { record: { ...job, lesson: null, photos } };
}

/** @param {Job} job @param {Entry} entry @param {string} ending */
const exportPhoto = (job, entry, ending, files = state.work.files) =>
  postAbout(narrowedTo(job, { ...entry, panels: [] }), "export", { ending }, files);

/** @param {Job} job @param {string} ending */
async function* eachPhoto(job, ending, files = state.work.files) {
  const entries = countedPhotos(job).filter((one) => tallyOf(job, one));
  for (const [index, entry] of entries.entries()) {
    setText("#export-progress", `Exporting photo ${index + 1} of ${entries.length}…`);
    yield { name: `${entry.name}.${ending}`, input: await exportPhoto(job, entry, ending, files) };
  }
}

async function saveProject() {
  const { job, work } = state;
  download(await packProject(job, work.files), `${stem(job.name)}.counting`);
}

/** @param {string} ending "table" for a row for each photo */
async function saveJob(ending) {
  const { job } = state;
  const save = (file, suffix) => download(file, `${stem(job.name)}-${suffix}`);
  if (ending === "table") save(await post("table", { job: await forTables(job, false) }), "counts.csv");
  else if (["csv", "xlsx", "json"].includes(ending))
    save(await post("export", { job: await forTables(job, true), ending }), `counted.${ending}`);
  else save(await downloadZip(eachPhoto(job, ending)).blob(), `counted.${ending}.zip`);
}

async function savePhoto(ending) {
  const [{ job, work }, entry] = [state, photo()];
  if (ending === "counting")
    download(await packProject(narrowedTo(job, entry), work.files), `${stem(entry.name)}.counting`);
  else download(await exportPhoto(job, entry, ending), `${stem(entry.name)}-counted.${ending}`);
}

export function startExports() {
  const saving = (save, ending) => attempt(() => save(ending).finally(() => setText("#export-progress", "")));
  const isForAll = () => isMany(state.job) && $("#export-all").checked;
  const save = (ending) =>
    !isForAll() ? savePhoto(ending) : ending === "counting" ? saveProject() : saveJob(ending);
  for (const button of all("[data-export]")) button.onclick = saving(save, button.dataset.export);
  for (const button of all("[data-saves-table]")) button.onclick = saving(saveJob, "table");
  $("#banner button").onclick = attempt(saveProject);
  $("#export-scope").onchange = () => update();
  subscribe(() => {
    if (!$("#export-dialog").open) return;
    const tallies = (isForAll() ? countedPhotos(state.job) : [photo()])
      .map((entry) => tallyOf(state.job, entry))
      .filter(Boolean);
    for (const button of all("[data-export]")) {
      const ending = button.dataset.export;
      const isPossible = tallies.length && (!NEED_DOTS.includes(ending) || tallies.every(({ dots }) => dots));
      button.disabled = ending !== "counting" && !isPossible;
    }
    $("#export-scope").hidden = !isMany(state.job);
    $("#export-dialog [data-saves-table]").hidden = !isForAll();
  });
}
