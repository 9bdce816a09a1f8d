// Getting photos, projects and examples in, and exports out.

import { bytesOf } from "./density.js";
import { $, all, attempt, download, host, make, stem } from "./dom.js";
import { newPhoto, postAbout } from "./server.js";
import { open, state, subscribe, update } from "./store.js";

let latest = 0;

/** Show the { photo, doc } that `load` gives, unless something else was opened meanwhile. */
export async function opening(load) {
  const mine = ++latest;
  update({ opening: true });
  try {
    const { photo, doc } = await load();
    if (mine !== latest) return;
    open(photo, doc);
    window.scrollTo(0, 0);
    if (doc.panels.length) $("#show-compare").click();
  } finally {
    if (mine === latest) update({ opening: false });
  }
}

export const unpacked = ({ file, document: doc }) => ({
  photo: newPhoto(new File([bytesOf(file)], "photo")),
  doc,
});

async function begin(file) {
  const photo = newPhoto(file);
  const doc = await postAbout(photo, "begin");
  return { photo, doc: { ...doc, name: file.name, settings: { ...state.settings, sensitivity: 0.5 } } };
}

async function openFile(file) {
  if (!file) return;
  await opening(async () => {
    // A copy, because a file that is later moved or changed can no longer be read.
    const copy =
      file.size > host.settings.limits.bytes ? file : new File([await file.arrayBuffer()], file.name);
    const isZip = (await copy.slice(0, 2).text()) === "PK";
    return isZip || /\.counting$/i.test(file.name)
      ? unpacked(await postAbout(newPhoto(copy), "open_project"))
      : begin(copy);
  });
}

const exampleUrl = (example) => `${host.root}/counting/examples/${example.file}`;

export function openExample(name, settings = {}) {
  const example = host.settings.examples.find((one) => one.name === name);
  if (!example) throw new Error(`There is no example named “${name}”.`);
  return opening(async () => {
    const { photo, doc } = await begin(
      new File([await (await fetch(exampleUrl(example))).blob()], example.file),
    );
    return {
      photo: { ...photo, example: name },
      doc: { ...doc, classes: example.classes, settings: { ...doc.settings, ...settings } },
    };
  });
}

function acceptDrops() {
  const page = $("#counting");
  window.addEventListener("dragover", (event) => {
    event.preventDefault();
    page.classList.add("dropping");
  });
  window.addEventListener("dragleave", () => page.classList.remove("dropping"));
  window.addEventListener(
    "drop",
    attempt((event) => {
      event.preventDefault();
      page.classList.remove("dropping");
      if (!$("dialog[open]")) return openFile(event.dataTransfer.files[0]);
    }),
  );
  window.addEventListener(
    "paste",
    attempt((event) => !$("dialog[open]") && openFile(event.clipboardData.files[0])),
  );
}

/** Call `use` with the files chosen in an input. The same ones can then be chosen again. */
export function onFiles(selector, use) {
  $(selector).onchange = attempt(({ target }) => {
    const files = [...target.files];
    target.value = "";
    return use(files);
  });
}

export function startFiles() {
  for (const button of all("[data-opens]")) button.onclick = () => $(`#${button.dataset.opens}`).click();
  for (const input of ["#photo-file", "#camera-file"]) onFiles(input, ([file]) => openFile(file));
  acceptDrops();
  $("#examples").append(
    ...host.settings.examples.map((example) =>
      make(
        "button",
        { title: example.credit, onclick: attempt(() => openExample(example.name)) },
        make("img", { src: exampleUrl(example), alt: "" }),
        example.title,
        make("span", { className: "muted" }, example.generated ? "generated picture" : "photo"),
      ),
    ),
  );
  $("#show-examples").onclick = () => update({ welcome: true });
  $("#hide-examples").onclick = () => update({ welcome: false });

  $("#show-export").onclick = () => $("#export-dialog").showModal();
  for (const button of all("[data-export]")) {
    button.onclick = attempt(async () => {
      const [{ photo, doc }, ending] = [state, button.dataset.export];
      const name = `${stem(doc.name)}${ending === "counting" ? "" : "-counted"}.${ending}`;
      download(await postAbout(photo, "export", { document: doc, ending }), name);
    });
  }

  subscribe(() => {
    $("#welcome").hidden = !state.welcome;
    const needs = { counting: state.doc, json: state.doc?.dots };
    for (const button of all("[data-export]")) {
      button.disabled = !(button.dataset.export in needs ? needs[button.dataset.export] : state.doc?.outcome);
    }
  });
}
