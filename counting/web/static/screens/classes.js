// The list of named classes. It appears once there are two.

import { config, dotMethod } from "../model/config.js";
import { withoutClass } from "../model/edits.js";
import { canCount } from "../model/job.js";
import { edit, photo, state, subscribe, update } from "../model/store.js";
import { tallyOf } from "../model/tally.js";
import { $, formatCount, keepChildren, make, setText, showAlert } from "./dom.js";

function addClass() {
  const { classes } = state.job;
  let number = classes.length + 1;
  while (classes.includes(`kind ${number}`)) number++;
  edit({ ...state.job, classes: [...classes, `kind ${number}`] });
  update({ label: classes.length, tool: "box" });
}

/** @param {number} label @param {HTMLInputElement} field */
function rename(label, field) {
  const [name, { classes }] = [field.value.trim(), state.job];
  field.value = name && !classes.includes(name) ? name : classes[label];
  if (name !== classes[label] && classes.includes(name))
    showAlert(`There is already a class named “${name}”.`);
  if (field.value !== classes[label]) edit({ ...state.job, classes: classes.with(label, name) });
}

/** @param {number} label */
function removeClass(label) {
  const active = state.label - Number(state.label > label);
  edit(withoutClass(state.job, label));
  update({ label: active });
}

/** @param {number} label */
function makeRow(label) {
  const swatch = make("button", {
    className: "swatch",
    ariaLabel: `Draw class ${label + 1}`,
    onclick: () => update({ label }),
  });
  swatch.style.setProperty("--colour", config.classColours[label]);
  const name = make("input", {
    type: "text",
    maxLength: config.limits.className,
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

function draw() {
  const [{ classes }, entry] = [state.job, photo()];
  const counts = tallyOf(state.job, entry, entry.detections[dotMethod()] ?? null)?.counts;
  $("#classes").hidden = String(classes) === String(config.blankJob.classes);
  $("#add-class").hidden =
    !canCount(state.job, entry, dotMethod()) || classes.length >= config.limits.classes;
  keepChildren($("#classes"), [...classes.keys()], makeRow).forEach((row, label) => {
    const [swatch, name, total, remove] = row.children;
    swatch.ariaPressed = label === state.label;
    if (name !== document.activeElement) name.value = classes[label];
    setText(total, counts ? formatCount(counts[label]) : "–");
    remove.disabled = classes.length === 1;
  });
}

export function startClasses() {
  $("#add-class").onclick = addClass;
  subscribe(() => state.job && draw());
}
