// Sizes, in real units. The section appears when it is asked for.

import { config, dotMethod } from "../model/config.js";
import { withFilter, withMeasuring } from "../model/edits.js";
import { distance } from "../model/geometry.js";
import { isMany, withEntry } from "../model/job.js";
import { BORDER, isFiltered, measureOf, passes, perAreaInWords, pixelSizeOf } from "../model/measures.js";
import { edit, photo, state, subscribe, update } from "../model/store.js";
import { countedArea, tallyOf } from "../model/tally.js";
import { lacksOutlines, outliningFailure } from "../network/outliner.js";
import { $, fillSelect, formatSize, make, setText } from "./dom.js";
import { showsDots } from "./editor.js";
import { drawHistogram, startHistogram } from "./histogram.js";

let chosen = "diameter";

/** @param {string} name */
const spoken = (name) =>
  name.startsWith("mean_") ? `Brightness of ${name.slice(5)}` : name[0].toUpperCase() + name.slice(1);

/** @param {string} name */
function unitOf(name) {
  const { unit } = pixelSizeOf(state.job, photo());
  return ["", ` ${unit}`, ` ${unit}²`][config.shapePowers[name] ?? 0];
}

/** @param {Tally} tally */
function drawSizes(tally) {
  const [{ job }, entry] = [state, photo()];
  const names = Object.keys(entry.outlines?.values ?? config.shapePowers).filter((name) => name !== BORDER);
  const name = names.includes(chosen) ? chosen : "diameter";
  fillSelect(
    $("#measurement"),
    names.map((one) => [one, spoken(one)]),
    name,
  );
  const measured = tally.unfiltered
    .map((dot) => ({ dot, value: measureOf(job, entry, dot, name) }))
    .filter(({ value }) => value !== null);
  $("#histogram").style.visibility = measured.length ? "" : "hidden";
  if (measured.length) drawHistogram(name, measured);
  const kept = measured
    .filter(({ dot }) => passes(job, entry, dot))
    .map(({ value }) => value)
    .sort((a, b) => a - b);
  const mean = kept.reduce((sum, value) => sum + value, 0) / kept.length;
  const median = (kept[(kept.length - 1) >> 1] + kept[kept.length >> 1]) / 2;
  const figures = kept.length
    ? `Mean ${formatSize(mean)}${unitOf(name)}, median ${formatSize(median)}${unitOf(name)}`
    : "";
  setText(
    "#sizes",
    outliningFailure(entry) ?? (lacksOutlines(job, entry) ? "Outlining the objects…" : figures),
  );
  [$("#lowest"), $("#highest")].forEach((field, end) => {
    if (field !== document.activeElement) field.value = job.measuring.filters[name]?.[end] ?? "";
  });
}

function limitsInWords() {
  const words = Object.entries(state.job.measuring.filters).map(
    ([name, [low, high]]) =>
      [
        spoken(name).toLowerCase(),
        low !== null && `from ${formatSize(low)}`,
        high !== null && `up to ${formatSize(high)}`,
      ]
        .filter(Boolean)
        .join(" ") + unitOf(name),
  );
  return words.length ? `Counting only ${words.join("; ")}.` : "";
}

/** @param {Tally} tally */
function drawScale(tally) {
  const { length, unit } = pixelSizeOf(state.job, photo());
  const perArea = perAreaInWords(tally.count / countedArea(state.job, photo()), unit);
  setText(
    "#pixel-size",
    unit === "px"
      ? "Sizes are in pixels."
      : `A pixel is ${formatSize(length)} ${unit}. The count is ${perArea}.`,
  );
  $("#scale-form").hidden = state.tool !== "scale";
  $("#set-scale").hidden = state.tool === "scale";
  $("#scale-all").closest("label").hidden = !isMany(state.job);
  setText("#scale-what", state.scaleLine ? "The line is" : "Draw a line, or say that a pixel is");
}

/** Limits keep their place among the objects, so they are put into the new unit. */
function applyScale(event) {
  event.preventDefault();
  const [entry, pixels] = [photo(), state.scaleLine ? distance(state.scaleLine[0], state.scaleLine[1]) : 1];
  const size = {
    length: $("#scale-length").valueAsNumber / Math.max(pixels, 1),
    unit: $("#scale-unit").value,
  };
  if (!(size.length > 0)) return;
  const [forAll, ratio] = [
    $("#scale-all").checked || !isMany(state.job),
    size.length / pixelSizeOf(state.job, entry).length,
  ];
  const job = withEntry(state.job, entry.id, { own: { ...entry.own, pixel_size: forAll ? null : size } });
  const rescaled = ([name, ends]) => [
    name,
    ends.map((end) => end && end * ratio ** (config.shapePowers[name] ?? 0)),
  ];
  const filters = Object.fromEntries(Object.entries(job.measuring.filters).map(rescaled));
  edit(forAll ? withMeasuring(job, { pixel_size: size, filters }) : job);
  update({ tool: "box", scaleLine: null });
}

function draw() {
  const tally =
    showsDots() && state.job && tallyOf(state.job, photo(), photo().detections[dotMethod()] ?? null);
  const isOpen = Boolean(tally) && (state.measuring || isFiltered(state.job));
  $("#measure").hidden = !isOpen;
  $("#show-measure").hidden = isOpen || !tally;
  if (!isOpen) return;
  $("#hide-measure").hidden = isFiltered(state.job);
  $("#exclude-edges").checked = state.job.measuring.exclude_edges;
  $("#show-outlines").checked = state.showsOutlines;
  setText("#limits span", limitsInWords());
  $("#limits").hidden = !limitsInWords();
  drawSizes(tally);
  drawScale(tally);
}

export function startMeasure() {
  startHistogram();
  $("#scale-unit").append(
    ...Object.keys(config.metres).map((unit) => make("option", { selected: unit === "mm" }, unit)),
  );
  $("#show-measure").onclick = () => update({ measuring: true, layer: "dots" });
  $("#hide-measure").onclick = () => update({ measuring: false, tool: "box" });
  $("#measurement").onchange = ({ target }) => {
    chosen = target.value;
    update();
  };
  const typed = () => [$("#lowest"), $("#highest")].map(({ value }) => (value === "" ? null : Number(value)));
  for (const field of [$("#lowest"), $("#highest")])
    field.onchange = () => edit(withFilter(state.job, $("#measurement").value, typed()));
  $("#clear-limits").onclick = () => edit(withMeasuring(state.job, { filters: {} }));
  $("#exclude-edges").onchange = ({ target }) =>
    edit(withMeasuring(state.job, { exclude_edges: target.checked }));
  $("#show-outlines").onchange = ({ target }) => update({ showsOutlines: target.checked });
  $("#set-scale").onclick = () => update({ tool: "scale", scaleLine: null, measuring: true });
  $("#fix-outlines").onclick = () =>
    update({ tool: "outline", showsOutlines: true, measuring: true, layer: "dots" });
  $("#scale-form").onsubmit = applyScale;
  subscribe(draw);
}
