// The side panel: the count, and the settings that it depends on.

import { densityOf, drawScale } from "./density.js";
import { $, all, formatCount, formatWait, host, make, markChoice, onChoice, setText } from "./dom.js";
import { correctedDots, totalOf } from "./dots.js";
import { densityScale, shownLayer } from "./editor.js";
import { borrowedExamples, cancel, countNow, expectedSeconds, findExamples } from "./live.js";
import { amend, changeSettings, edit, hasBoxes, state, subscribe, update } from "./store.js";

const PAPER_SETTINGS = {
  method: "countingdino",
  backbone: "dinov2-large-reg",
  k: 2,
  ellipse: true,
  threshold: true,
};
const SWITCHES = ["ellipse", "threshold", "fixed_scale"];
const METHOD_NOTES = {
  refined: "The most accurate: a dot on each object.",
  countingdino: "The paper's training-free estimate from your boxes.",
  countformer:
    "No boxes. Trained on generated scenes only; on real photos it is typically 10 to 15% off, and more in busy scenes.",
};
let triedUnusedSettings = false;

function summary() {
  const { doc, progress, halted } = state;
  if (state.opening) return "Opening the photo…";
  if (progress) return `${progress.stage}…`;
  if (halted) return halted.message;
  if (!doc) return "Open a photo to begin.";
  if (!doc.outcome) return "Draw a box around one to three of the things to count.";
  if (!doc.dots) return `estimated in ${doc.outcome.seconds.toFixed(2)} s`;
  const { found, added, removed } = correctedDots(doc);
  if (added || removed) return `found ${found}, added ${added}, removed ${removed}`;
  const doubtful = doc.dots.filter((dot) => dot.confidence < host.settings.sure).length;
  return doubtful
    ? `found, ${doubtful} of them doubtful (hollow dots)`
    : `found in ${doc.outcome.seconds.toFixed(2)} s`;
}

function notes() {
  const { doc, settings } = state;
  if (!doc) return "";
  const unused =
    settings.method === "countingdino" &&
    (doc.negatives.length || doc.classes.filter((one) => one.boxes.length).length > 1);
  return [
    ...(doc.outcome?.notes ?? []),
    borrowedExamples() && `Counted with the boxes on ${state.photo.examples.doc.name}.`,
    unused && "CountingDINO uses only the first class's boxes; the faded ones are left out.",
    settings.method === "countingdino" &&
      host.settings.backbones[settings.backbone]?.licence.includes("NC") &&
      "This backbone's licence forbids commercial use.",
  ]
    .filter(Boolean)
    .join(" ");
}

function drawAnswer() {
  const { doc, progress, halted, settings } = state;
  const total = doc && totalOf(doc);
  setText("#count", total === null ? (progress ? "…" : "–") : formatCount(total));
  setText("#summary", summary());
  setText("#notes", notes());
  $("#summary").classList.toggle("failed", Boolean(halted?.failed));
  $("#status").hidden = !(progress && "total" in progress); // from the server's first report, so quick counts do not flicker
  if (progress?.total > 1) $("#progress").value = progress.done / progress.total;
  else $("#progress").removeAttribute("value");
  $("#count-now").hidden =
    !halted ||
    Boolean(doc.outcome) ||
    (settings.method !== "countformer" && !hasBoxes(doc) && !borrowedExamples());
  setText("#count-now", halted?.action ?? "");
  $("#find-examples").hidden =
    !doc ||
    Boolean(progress) ||
    !(settings.method === "countformer" || (settings.method === "refined" && !hasBoxes(doc) && !doc.outcome));
  $("#clear-region").hidden = !doc?.region;
  $("#sensitivity-row").hidden = !doc || settings.method !== "refined" || !(doc.dots || hasBoxes(doc));
  $("#sensitivity").value = settings.sensitivity;
}

function drawSettings() {
  const { settings } = state;
  const wait = (changes) => formatWait(expectedSeconds({ ...settings, method: "countingdino", ...changes }));
  const label = (option, text) => option.text !== text && (option.text = text);
  markChoice("#methods", "method", settings.method);
  setText("#method-note", METHOD_NOTES[settings.method]);
  for (const option of $("#backbone").options)
    label(
      option,
      option.value === settings.backbone
        ? option.value
        : `${option.value} (${wait({ backbone: option.value })})`,
    );
  for (const option of $("#k").options) label(option, `${option.value} (${wait({ k: option.value })})`);
  $("#backbone").value = settings.backbone;
  $("#k").value = settings.k;
  for (const name of SWITCHES) $(`#${name}`).checked = settings[name];
  $("#ablations").hidden = settings.method !== "countingdino";
  $("#fixed-scale-row").hidden = settings.method !== "countformer";
  triedUnusedSettings &&= settings.method !== "countingdino";
  $("#use-countingdino").hidden = !triedUnusedSettings;
  setText("#paper-settings", `Paper settings (about ${wait(PAPER_SETTINGS)})`);
}

function drawLayers() {
  const outcome = state.doc?.outcome;
  markChoice("#layers", "layer", shownLayer());
  $("#layers [data-layer=dots]").disabled = state.settings.method !== "refined";
  $("#density-controls").hidden = !outcome || shownLayer() === "dots";
  if ($("#density-controls").hidden) return;
  const [before, after] = ["raw_density", "density"].map((layer) =>
    formatCount(densityOf(outcome, layer).sum),
  );
  setText("#sums", `Density sums to ${before} before the threshold, ${after} after.`);
  drawScale($("#scale"), densityScale(outcome));
  $("#opacity").value = state.opacity;
}

export function startPanel() {
  $("#backbone").append(...Object.keys(host.settings.backbones).map((value) => make("option", { value })));
  $("#k").append(...[0, 1, 2, 3].map((value) => make("option", { value })));
  const changeCountingDino = (changes) => {
    triedUnusedSettings = true;
    changeSettings(changes);
  };
  onChoice("#methods", "method", (method) => changeSettings({ method }));
  onChoice("#layers", "layer", (layer) => update({ layer }));
  $("#backbone").onchange = ({ target }) => changeCountingDino({ backbone: target.value });
  $("#k").onchange = ({ target }) => changeCountingDino({ k: Number(target.value) });
  for (const name of SWITCHES)
    $(`#${name}`).onchange = ({ target }) => changeSettings({ [name]: target.checked });
  $("#use-countingdino").onclick = () => changeSettings({ method: "countingdino" });
  $("#paper-settings").onclick = () => changeSettings(PAPER_SETTINGS);
  $("#sensitivity").oninput = ({ target }) => changeSettings({ sensitivity: target.valueAsNumber }, amend);
  $("#opacity").oninput = ({ target }) => update({ opacity: target.valueAsNumber });
  $("#clear-region").onclick = () => edit({ region: null });
  $("#cancel").onclick = cancel;
  $("#count-now").onclick = countNow;
  $("#find-examples").onclick = findExamples;

  subscribe(() => {
    const has = {
      photo: Boolean(state.doc),
      refined: Boolean(state.doc) && state.settings.method === "refined",
    };
    for (const element of all("[data-needs]")) element.hidden = !has[element.dataset.needs];
    drawAnswer();
    drawSettings();
    drawLayers();
  });
}
