// Getting photos, folders, projects and examples in.

import { config, newId } from "../model/config.js";
import { withPhotos } from "../model/edits.js";
import { isMany, newEntry, newJob } from "../model/job.js";
import { edit, state, subscribe, update } from "../model/store.js";
import { unpackProject } from "../network/projects.js";
import { checkSize, postAbout, Refusal, request } from "../network/server.js";
import { $, all, attempt, make, plural, showAlert } from "./dom.js";
import { opening } from "./navigation.js";

/** @typedef {{file: File, name: string}} Chosen */

/** @param {File} file @returns {Chosen} */
const chosen = (file) => ({ file, name: file.webkitRelativePath || file.name });

/** In a folder, only what is named like a picture. @param {Chosen} one */
const isWanted = ({ name }) =>
  !/(^|\/)\./.test(name) &&
  (!name.includes("/") || config.pictureEndings.some((end) => name.toLowerCase().endsWith(end)));

/** @param {Chosen} one */
const isProject = async ({ file, name }) =>
  /\.counting$/i.test(name) || (await file.slice(0, 2).text()) === "PK";

/** A copy, because a file that is later moved or changed can no longer be read. @param {Chosen} one */
async function copyOf({ file, name }) {
  checkSize(file, name);
  const unreadable = () => Promise.reject(new Refusal(`${name} could not be read. Has it been moved?`));
  return new Blob([await file.arrayBuffer().catch(unreadable)]);
}

/** Entries for photos, whose copies go into `files`. Those that cannot be copied are named in an alert. @param {Chosen[]} list @param {Map<string, Blob>} files */
async function entriesFor(list, files, held = 0) {
  const photos = list
    .filter(isWanted)
    .sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  if (!photos.length) throw new Refusal("There are no photos in that.");
  if (held + photos.length > config.limits.photos)
    throw new Refusal(`A job can hold ${config.limits.photos} photos. The command takes any number.`);
  const [entries, faults] = [[], []];
  for (const [index, one] of photos.entries()) {
    if (photos.length > 1) update({ opening: `Adding photo ${index + 1} of ${photos.length}…` });
    const entry = newEntry(one.name.slice(-900), newId());
    await copyOf(one).then(
      (copy) => files.set(entry.file, copy) && entries.push(entry),
      (error) => faults.push(error.message),
    );
  }
  if (!entries.length) throw new Refusal(faults[0]);
  if (faults.length)
    showAlert(`${plural(faults.length, "file")} could not be added. ${faults.slice(0, 3).join(" ")}`);
  if (entries.length > 1) navigator.storage?.persist?.();
  return entries;
}

/** A single photo is read at once, so that a bad file opens nothing. @param {Chosen[]} list @returns {Promise<Work>} */
async function workOf(list) {
  const files = new Map();
  const [first, ...others] = await entriesFor(list, files);
  const folder = first.name.includes("/") ? first.name.split("/")[0] : `${first.name} and others`;
  const job = withPhotos(newJob(others.length ? folder : first.name, [first]), others);
  if (!others.length) job.photos = [{ ...first, ...(await postAbout(job, "inspect", {}, files)) }];
  return { id: newId(), job, files };
}

/** @param {Chosen[]} list */
async function openFiles(list) {
  if (!list.length) return;
  // Settings carry over only if they were chosen for this, before there was any photo.
  const settings = state.job ? config.blankJob.settings : state.settings;
  await opening(async () => {
    if (list.length === 1 && (await isProject(list[0]))) return unpackProject(list[0].file, list[0].name);
    const work = await workOf(list);
    return { ...work, job: { ...work.job, settings } };
  });
}

/** @param {Chosen[]} list */
async function addFiles(list) {
  if (!list.length) return;
  const { work } = state;
  try {
    const entries = await entriesFor(list, work.files, state.job.photos.length);
    if (state.work.files === work.files) edit(withPhotos(state.job, entries));
  } finally {
    update({ opening: "" });
  }
}

/** Photos join the open job if it or they are several. One by itself is new work. @param {Chosen[]} list */
async function take(list) {
  const alone = list.length === 1 && !list[0].name.includes("/");
  const joins = !state.welcome && (!alone || (isMany(state.job) && !(await isProject(list[0]))));
  await (joins ? addFiles : openFiles)(list);
}

/** @param {any} entry a FileSystemEntry @returns {Promise<Chosen[]>} */
async function filesUnder(entry) {
  if (entry.isFile)
    return [
      { file: await new Promise((done, fail) => entry.file(done, fail)), name: entry.fullPath.slice(1) },
    ];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const children = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!children.length) return found;
    for (const child of children) found.push(...(await filesUnder(child)));
  }
}

/** @param {DataTransfer} transfer */
async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...files].map(chosen);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

function acceptDrops() {
  const page = document.querySelector("#counting");
  const isFree = () => !$("dialog[open]:not(#table-dialog)");
  window.addEventListener("dragover", (event) => {
    event.preventDefault();
    page.classList.add("dropping");
  });
  window.addEventListener("dragleave", () => page.classList.remove("dropping"));
  const drop = async (event) => {
    event.preventDefault();
    page.classList.remove("dropping");
    if (isFree()) await take(await dropped(event.dataTransfer));
  };
  window.addEventListener("drop", attempt(drop));
  const paste = ({ clipboardData }) => isFree() && take([...clipboardData.files].map(chosen));
  window.addEventListener("paste", attempt(paste));
}

/** An example's boxes, as a photo holds them. @returns {DrawnBox[]} */
export const exampleBoxes = (example) =>
  example.classes.flatMap(({ boxes }, label) => boxes.map((box) => ({ box, label })));

/** @param {string} name @param {Partial<Settings>} settings @returns {Promise<Work>} */
export async function exampleWork(name, settings = {}) {
  const example = config.examples.find((one) => one.name === name);
  if (!example) throw new Refusal(`There is no example named “${name}”.`);
  const blob = await (await request(`counting/examples/${example.file}`)).blob();
  const { job, ...work } = await workOf([chosen(new File([blob], example.file))]);
  const entry = { ...job.photos[0], boxes: exampleBoxes(example) };
  const classes = example.classes.map((one) => one.name);
  return {
    ...work,
    example: name,
    job: { ...job, classes, lender: entry.id, photos: [entry], settings: { ...job.settings, ...settings } },
  };
}

const exampleButton = (example) =>
  make(
    "button",
    { title: example.credit, onclick: attempt(() => opening(() => exampleWork(example.name))) },
    make("img", { src: `${config.root}/counting/examples/${example.file}`, alt: "" }),
    example.title,
    make("span", { className: "muted" }, example.generated ? "generated picture" : "photo"),
  );

export function startFiles() {
  for (const button of all("[data-opens]")) button.onclick = () => $(`#${button.dataset.opens}`).click();
  for (const input of all("input[type=file]")) {
    input.onchange = attempt(() => {
      const list = [...input.files].map(chosen);
      input.value = ""; // so that the same ones can be chosen again
      $("#add-dialog").close();
      return ("adds" in input.dataset ? addFiles : openFiles)(list);
    });
  }
  acceptDrops();
  $("#examples").append(...config.examples.map(exampleButton));
  $("#show-examples").onclick = () => update({ welcome: true });
  $("#hide-examples").onclick = () => update({ welcome: false });
  subscribe(() => {
    $("#welcome").hidden = !state.welcome;
  });
}
