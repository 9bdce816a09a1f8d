// The Region tool's choices, and the named regions with their counts.

import { config } from "../model/config.js";
import { withRegions } from "../model/edits.js";
import { clamp } from "../model/geometry.js";
import { regionsOf } from "../model/job.js";
import { edit, photo, state, subscribe, update } from "../model/store.js";
import { countIn } from "../model/tally.js";
import { $, formatCount, keepChildren, make, setText, showAlert } from "./dom.js";

const [MOST_ROWS, MOST_COLUMNS] = [16, 24];

const regionsNow = () => regionsOf(state.job, photo());
const setRegions = (entries) => edit(withRegions(state.job, photo(), Object.fromEntries(entries)));

/** @param {string} old @param {HTMLInputElement} field */
function rename(old, field) {
  const name = field.value.trim();
  field.value = old;
  if (Object.hasOwn(regionsNow(), name)) showAlert(`There is already a region named “${name}”.`);
  else if (name)
    setRegions(Object.entries(regionsNow()).map(([one, polygon]) => [one === old ? name : one, polygon]));
}

/** @param {string} name */
function makeRow(name) {
  const field = make("input", {
    type: "text",
    value: name,
    maxLength: config.limits.className,
    ariaLabel: `Name of ${name}`,
  });
  field.onchange = () => rename(name, field);
  const onclick = () => setRegions(Object.entries(regionsNow()).filter(([one]) => one !== name));
  return make(
    "div",
    { className: "class" },
    field,
    make("b"),
    make("button", { ariaLabel: `Remove ${name}`, onclick }, "×"),
  );
}

function draw() {
  const regions = state.job ? regionsNow() : {};
  $("#region-bar").hidden = state.tool !== "region";
  $("#grid-size").hidden = !["wells", "squares"].includes(state.regionKind);
  $("#regions-section").hidden = !Object.keys(regions).length;
  if (state.draft) return;
  const detection = photo()?.detections[state.settings.method];
  for (const row of keepChildren($("#regions"), Object.keys(regions), makeRow))
    setText(
      row.children[1],
      detection ? formatCount(countIn(state.job, photo(), detection, regions[row.key])) : "–",
    );
}

export function startRegions() {
  $("#region-kind").onchange = ({ target }) => update({ regionKind: target.value, corners: [] });
  for (const [name, most] of Object.entries({ rows: MOST_ROWS, columns: MOST_COLUMNS })) {
    const field = Object.assign($(`#grid-${name}`), { max: most, value: state.grid[name] });
    field.oninput = () =>
      update({ grid: { ...state.grid, [name]: clamp(Math.round(field.valueAsNumber) || 1, 1, most) } });
  }
  $("#clear-regions").onclick = () => setRegions([]);
  subscribe(draw);
}
