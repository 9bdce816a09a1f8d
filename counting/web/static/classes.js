// The list of named classes. It appears once there are two.

import { $, formatCount, host, make, showAlert } from "./dom.js";
import { classTotal } from "./dots.js";
import { borrowedExamples } from "./live.js";
import { edit, hasBoxes, state, subscribe, update } from "./store.js";

const isTaken = (name) => state.doc.classes.some((one) => one.name === name);

function addClass() {
  let number = state.doc.classes.length + 1;
  while (isTaken(`kind ${number}`)) number++;
  edit({ classes: [...state.doc.classes, { name: `kind ${number}`, boxes: [] }] });
  update({ label: state.doc.classes.length - 1, tool: "box" });
}

function rename(label, field) {
  const [name, old] = [field.value.trim(), state.doc.classes[label].name];
  field.value = name && !isTaken(name) ? name : old;
  if (name !== old && isTaken(name)) showAlert(`There is already a class named “${name}”.`);
  if (field.value !== old)
    edit({ classes: state.doc.classes.with(label, { ...state.doc.classes[label], name }) });
}

function removeClass(label) {
  const relabel = (dot) => ({ ...dot, label: dot.label - (dot.label > label) });
  const added = state.doc.added.filter((dot) => dot.label !== label).map(relabel);
  edit({ classes: state.doc.classes.toSpliced(label, 1), added });
}

function makeRow(label) {
  const swatch = make("button", {
    className: "swatch",
    ariaLabel: `Draw class ${label + 1}`,
    onclick: () => update({ label }),
  });
  swatch.style.setProperty("--colour", host.settings.classColours[label]);
  const name = make("input", {
    type: "text",
    maxLength: host.settings.limits.className,
    ariaLabel: `Name of class ${label + 1}`,
  });
  name.onchange = () => rename(label, name);
  const remove = make(
    "button",
    { ariaLabel: `Remove class ${label + 1}`, onclick: () => removeClass(label) },
    "×",
  );
  return make("div", { className: "class" }, swatch, name, make("b"), remove);
}

export function startClasses() {
  $("#add-class").onclick = addClass;
  subscribe(() => {
    if (!state.doc) return;
    const [list, { classes }] = [$("#classes"), state.doc];
    list.hidden = classes.length === 1 && classes[0].name === "objects";
    $("#add-class").hidden = !hasBoxes(state.doc) || classes.length >= host.settings.limits.classes;
    if (list.children.length !== classes.length)
      list.replaceChildren(...classes.map((_, label) => makeRow(label)));
    classes.forEach((one, label) => {
      const [swatch, name, total, remove] = list.children[label].children;
      swatch.ariaPressed = label === state.label;
      if (name !== document.activeElement) name.value = one.name;
      total.textContent = state.doc.dots ? formatCount(classTotal(state.doc, label)) : "–";
      remove.disabled = classes.length === 1 || Boolean(borrowedExamples());
    });
  });
}
