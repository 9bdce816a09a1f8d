// The method and its settings, and which layer is shown.

import { config, honours } from "../model/config.js";
import { coverOf } from "../model/job.js";
import { changeSettings, photo, state, subscribe, update } from "../model/store.js";
import { densityOf } from "../model/tally.js";
import { expectedSeconds } from "../network/counter.js";
import { $, all, drawScale, formatCount, formatWait, make, markChoice, onChoice, setText } from "./dom.js";
import { densityScale, shownLayer, showsDots } from "./editor.js";

const PAPER_SETTINGS = { backbone: "dinov2-large-reg", k: 2, ellipse: true, threshold: true };
const SWITCHES = ["ellipse", "threshold", "fixed_scale"];
let triedUnusedSettings = false;

/** The method that has a choice of backbone and level. */
export const variedMethod = () => Object.keys(config.methods).find((method) => honours(method, "k"));

function drawSettings() {
  const { settings } = state;
  const wait = (changes) => formatWait(expectedSeconds({ ...settings, method: variedMethod(), ...changes }));
  markChoice("#methods", "method", settings.method);
  setText("#method-note", config.methods[settings.method].summary);
  for (const option of $("#backbone").options) {
    const { value } = option;
    setText(option, value === settings.backbone ? value : `${value} (${wait({ backbone: value })})`);
  }
  for (const option of $("#k").options) setText(option, `${option.value} (${wait({ k: option.value })})`);
  for (const name of ["backbone", "k"])
    if ($(`#${name}`).value !== String(settings[name])) $(`#${name}`).value = settings[name];
  for (const name of SWITCHES) {
    $(`#${name}`).checked = settings[name];
    $(`#${name}`).closest("label").hidden = !honours(settings.method, name);
  }
  triedUnusedSettings &&= settings.method !== variedMethod();
  $("#use-countingdino").hidden = !triedUnusedSettings;
  setText("#paper-settings", `Paper settings (about ${wait(PAPER_SETTINGS)})`);
}

function drawLayers() {
  const detection = photo()?.detections[state.settings.method];
  markChoice("#layers", "layer", shownLayer());
  $("#layers [data-layer=dots]").disabled = !showsDots();
  $("#contrast").value = state.contrast;
  $("#density-controls").hidden = !detection || shownLayer() === "dots";
  if ($("#density-controls").hidden) return;
  const sum = (layer) => formatCount(densityOf(detection, layer, coverOf(state.job, photo())).sum);
  setText("#sums", `Density sums to ${sum("raw_density")} before the threshold, ${sum("density")} after.`);
  drawScale($("#scale"), densityScale(detection));
  $("#opacity").value = state.opacity;
}

export function startSettings() {
  for (const [method, { title }] of Object.entries(config.methods))
    $("#methods").appendChild(make("button", {}, title)).dataset.method = method;
  $("#backbone").append(...Object.keys(config.backbones).map((value) => make("option", { value })));
  $("#k").append(...config.levels.map((value) => make("option", { value })));
  const vary = (changes) => {
    triedUnusedSettings = true;
    changeSettings(changes);
  };
  onChoice("#methods", "method", (method) => method !== state.settings.method && changeSettings({ method }));
  onChoice("#layers", "layer", (layer) => update({ layer }));
  $("#backbone").onchange = ({ target }) => vary({ backbone: target.value });
  $("#k").onchange = ({ target }) => vary({ k: Number(target.value) });
  for (const name of SWITCHES)
    $(`#${name}`).onchange = ({ target }) => changeSettings({ [name]: target.checked });
  $("#use-countingdino").onclick = () => changeSettings({ method: variedMethod() });
  $("#paper-settings").onclick = () => changeSettings({ ...PAPER_SETTINGS, method: variedMethod() });
  for (const name of ["opacity", "contrast"])
    $(`#${name}`).oninput = ({ target }) => update({ [name]: target.valueAsNumber });

  subscribe(() => {
    const has = { photo: Boolean(state.job), dots: Boolean(state.job) && showsDots() };
    for (const element of all("[data-needs]")) element.hidden = !has[element.dataset.needs];
    drawSettings();
    drawLayers();
  });
}
