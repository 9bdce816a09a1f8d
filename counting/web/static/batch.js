// Count many photos with the boxes drawn on one. Any of them can be opened and corrected.

import { $, attempt, download, formatCount, host, make, setText } from "./dom.js";
import { classTotal, totalOf } from "./dots.js";
import { onFiles } from "./files.js";
import { borrowedExamples } from "./live.js";
import { count } from "./queue.js";
import { newId, newPhoto, post, postAbout } from "./server.js";
import { forgetItems, loadItems, saveExamples, saveItem, saveNewItem } from "./batch-storage.js";
import { hasBoxes, open, revised, state, subscribe, update } from "./store.js";
import { downloadZip } from "./vendor/client-zip.js";

let items = []; // { photo, name, order, doc, error, thumbnail }
let controller = null;
const rows = new WeakMap();

const isWaiting = (item) => !item.doc?.outcome && !item.error;
const examplesNow = () =>
  hasBoxes(state.doc)
    ? { id: newId(), photo: { ...state.photo, examples: null }, doc: inputsOnly(state.doc) }
    : borrowedExamples();
const inputsOnly = (doc) => ({
  ...doc,
  settings: { ...doc.settings, method: "refined" },
  outcome: null,
  dots: null,
  panels: [],
});

function keep(item, changes) {
  Object.assign(item, changes);
  if (items.includes(item)) saveItem(item);
  update();
}

async function begin({ photo, name, doc }) {
  if (doc) return doc;
  const { settings, classes } = photo.examples.doc;
  return {
    ...(await postAbout(photo, "begin")),
    name,
    settings,
    classes: classes.map((one) => ({ ...one, boxes: [] })),
  };
}

async function countWaiting() {
  if (controller) return;
  const { signal } = (controller = new AbortController());
  const begun = new Map();
  const prepare = (item) => begun.get(item) ?? begun.set(item, begin(item)).get(item);
  for (let item; !signal.aborted && (item = items.find(isWaiting)); begun.delete(item)) {
    update();
    try {
      const doc = await prepare(item);
      // The next photo is uploaded and decoded while this one is counted.
      const next = items.find((other) => other !== item && isWaiting(other));
      if (next) prepare(next).catch(() => {});
      const outcome = await count(item.photo, doc, {
        examples: hasBoxes(doc) ? null : item.photo.examples,
        signal,
      });
      if (isWaiting(item)) keep(item, { doc: revised(doc, { outcome }), thumbnail: null });
    } catch (error) {
      if (!signal.aborted) keep(item, { error: error.message });
    }
  }
  controller = null;
  update();
}

function addFiles(files) {
  const limit = host.settings.limits.batch;
  const chosen = files.filter((file) => !/^(\.|Thumbs\.db$|desktop\.ini$)/i.test(file.name));
  if (items.length + chosen.length > limit)
    throw new Error(`The page takes ${limit} photos at a time. The command takes any number.`);
  const [examples, names] = [examplesNow(), new Set(items.map((item) => item.name))];
  saveExamples(examples);
  const nameOf = (file) => file.webkitRelativePath || file.name;
  for (const file of chosen.sort((a, b) =>
    nameOf(a).localeCompare(nameOf(b), undefined, { numeric: true }),
  )) {
    let name = nameOf(file);
    for (let copy = 2; names.has(name); copy++) name = `${copy}/${nameOf(file)}`;
    names.add(name);
    items.push({
      photo: { ...newPhoto(file), examples },
      name,
      order: Date.now() * limit + items.length,
      doc: null,
      error: null,
    });
    saveNewItem(items.at(-1));
  }
  countWaiting();
}

function tableRow({ name, doc, error }) {
  if (!doc?.outcome) return { image: name, count: null, error: error ?? "Not counted" };
  const counts = Object.fromEntries(
    doc.dots ? doc.classes.map((one, label) => [one.name, classTotal(doc, label)]) : [],
  );
  return { image: name, count: totalOf(doc), counts };
}

async function* markedPhotos() {
  for (const { photo, doc, name } of items.filter((item) => item.doc?.outcome)) {
    yield { name: `${name}.jpg`, input: await postAbout(photo, "export", { document: doc, ending: "jpg" }) };
  }
}

async function showThumbnail(item, image) {
  const { doc } = item;
  if (!item.thumbnail) {
    const thumbnail = await postAbout(item.photo, "thumbnail", { document: doc }).catch(() => null);
    if (!thumbnail || item.doc !== doc) return;
    keep(item, { thumbnail });
  }
  image.onload = () => URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(item.thumbnail);
}

function drawRow(item) {
  const row = rows.get(item) ?? rows.set(item, { element: make("tr") }).get(item);
  if (!row.element.isConnected) $("#batch-table tbody").append(row.element);
  else if (row.doc === item.doc && row.error === item.error) return;
  Object.assign(row, { doc: item.doc, error: item.error });
  const [{ count: total, counts = {} }, image] = [tableRow(item), make("img", { alt: "" })];
  const detail =
    Object.keys(counts).length > 1
      ? ` (${Object.entries(counts)
          .map((entry) => entry.join(" "))
          .join(", ")})`
      : "";
  const openIt = () => {
    open(item.photo, item.doc);
    $("#batch-dialog").close();
  };
  if (total !== null) showThumbnail(item, image);
  const cells = [
    total === null ? "" : image,
    item.name,
    total === null ? (item.error ?? "Waiting") : formatCount(total) + detail,
    item.doc ? make("button", { onclick: openIt, ariaLabel: `Open ${item.name}` }, "Open") : "",
  ];
  row.element.replaceChildren(...cells.map((cell) => make("td", {}, cell)));
}

function draw() {
  const [examples, counted] = [examplesNow(), items.filter((item) => item.doc?.outcome)];
  const total = counted.reduce((sum, item) => sum + totalOf(item.doc), 0);
  const status = items.length
    ? `${counted.length} of ${items.length} photos counted: ${formatCount(total)} in all. `
    : "";
  setText(
    "#batch-note",
    status +
      (examples
        ? `Photos that you add are counted by the refined method with the boxes on ${examples.doc.name}.`
        : "Draw a box on the photo first; it is then used for all the others."),
  );
  $("#batch-add").disabled = $("#batch-add-folder").disabled = !examples;
  $("#batch-stop").hidden = $("#batch-progress").hidden = !controller;
  $("#batch-progress").value = 1 - items.filter(isWaiting).length / (items.length || 1);
  $("#batch-resume").hidden = Boolean(controller) || counted.length === items.length;
  $("#batch-table").hidden = $("#batch-clear").hidden = $("#batch-csv").hidden = !items.length;
  $("#batch-zip").hidden = !counted.length;
  items.forEach(drawRow);
}

async function clear() {
  if (
    items.some(({ doc }) => doc?.added.length || doc?.removed.length) &&
    !confirm("Clear the list, with your corrections?")
  )
    return;
  controller?.abort();
  const cleared = items.splice(0);
  $("#batch-table tbody").replaceChildren();
  update();
  await forgetItems(cleared);
}

export async function startBatch() {
  $("#show-batch").onclick = () => {
    $("#batch-dialog").showModal();
    update();
  };
  for (const input of ["#batch-files", "#batch-folder"]) onFiles(input, addFiles);
  $("#batch-dialog").ondrop = attempt(
    ({ dataTransfer }) => examplesNow() && addFiles([...dataTransfer.files]),
  );
  $("#batch-stop").onclick = () => controller?.abort();
  $("#batch-resume").onclick = () => {
    for (const item of items) item.error = null;
    countWaiting();
  };
  $("#batch-clear").onclick = attempt(clear);
  $("#batch-csv").onclick = attempt(async () =>
    download(await post("table", { rows: items.map(tableRow) }), "counts.csv"),
  );
  $("#batch-zip").onclick = attempt(async () =>
    download(await downloadZip(markedPhotos()).blob(), "marked-photos.zip"),
  );

  items = await loadItems();
  let followed = null;
  subscribe(() => {
    const item = items.find((one) => one.photo.id === state.photo?.id);
    if (item && followed !== state.doc && item.doc !== state.doc)
      keep(item, { doc: state.doc, error: null, thumbnail: null });
    followed = state.doc;
    if ($("#batch-dialog").open) draw();
  });
}
