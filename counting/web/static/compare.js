// Methods, backbones and levels side by side, on one colour scale.

import { densityOf, drawScale, overlayOf } from "./density.js";
import {
  $,
  all,
  attempt,
  download,
  formatCount,
  formatWait,
  host,
  make,
  markChoice,
  onChoice,
  setText,
  stem,
} from "./dom.js";
import { addGestures } from "./gestures.js";
import { expectedSeconds } from "./live.js";
import { count } from "./queue.js";
import { postAbout } from "./server.js";
import { amend, comparisonQuestion, hasBoxes, state, subscribe, update } from "./store.js";
import { Viewport } from "./viewport.js";

const views = [];
let layer = "density";
let running = null; // { controller, about, settings, progress }

const ticked = (selector) => all(`${selector} :checked`).map((input) => input.value);
const currentQuestion = () => state.photo.id + comparisonQuestion(state.doc);

function choices() {
  const base = { ...state.settings, sensitivity: 0.5 };
  return ticked("#compare-methods").flatMap((method) =>
    method === "countingdino"
      ? ticked("#compare-backbones").flatMap((backbone) =>
          ticked("#compare-levels").map((k) => ({ ...base, method, backbone, k: Number(k) })),
        )
      : [{ ...base, method }],
  );
}

function titleOf({ method, backbone, k }) {
  return method === "countingdino"
    ? `${host.settings.methods[method]}, ${backbone}, k = ${k}`
    : host.settings.methods[method];
}

async function run() {
  const [{ photo, doc }, wanted, limit] = [state, choices(), host.settings.limits.panels];
  if (wanted.length > limit)
    throw new Error(`That makes ${wanted.length} panels, over the limit of ${limit}.`);
  if (!hasBoxes(doc) && wanted.some(({ method }) => method !== "countformer"))
    throw new Error("Draw a box on the photo first.");
  const mine = (running = { controller: new AbortController(), about: currentQuestion() });
  const { signal } = mine.controller;
  $("#compare-choices").open = false;
  amend({ panels: wanted.map((settings) => ({ settings, outcome: null, error: null })) });
  for (const [index, settings] of wanted.entries()) {
    const onProgress = (progress) => {
      Object.assign(mine, { settings, progress });
      update();
    };
    onProgress({ stage: "Counting" });
    const panel = await count(photo, { ...doc, settings }, { signal, onProgress }).then(
      (outcome) => ({ settings, outcome, error: null }),
      (error) => ({ settings, outcome: null, error: error.message }),
    );
    if (signal.aborted) break;
    amend({ panels: state.doc.panels.with(index, panel) });
  }
  running = null;
  update();
}

function captionOf({ settings, outcome, error }) {
  if (!outcome)
    return [
      error ??
        (!running
          ? "Not counted."
          : running.settings === settings
            ? `${running.progress.stage}…`
            : "Waiting…"),
    ];
  const truth = state.doc.true_count;
  const miss =
    truth === null
      ? ""
      : `error ${(outcome.count - truth).toLocaleString("en", { maximumFractionDigits: 1, signDisplay: "exceptZero" })}, `;
  return [make("b", {}, formatCount(outcome.count)), `${miss}${outcome.seconds.toFixed(2)} s`];
}

function viewAt(index) {
  if (!views[index]) {
    const [viewport, caption] = [new Viewport(), make("figcaption")];
    addGestures(viewport);
    views[index] = { viewport, caption, figure: make("figure", {}, viewport.element, caption) };
    $("#panels").append(views[index].figure);
  }
  return views[index];
}

function draw() {
  const [{ panels, size, true_count }, wanted] = [state.doc, choices()];
  const seconds = wanted.reduce((total, settings) => total + Math.max(expectedSeconds(settings), 0.3), 0);
  setText("#compare-run", `Compare ${wanted.length} (about ${formatWait(seconds)})`);
  $("#compare-run").disabled = !wanted.length;
  $("#compare-run").hidden = Boolean(running);
  $("#compare-stop").hidden = !running;
  markChoice("#compare-layers", "layer", layer);
  if ($("#true-count") !== document.activeElement) $("#true-count").value = true_count ?? "";

  const outcomes = panels.map((panel) => panel.outcome).filter(Boolean);
  const scale = {
    highest: Math.max(0, ...outcomes.map((outcome) => densityOf(outcome, "raw_density").highest)),
    power: 0.5,
  };
  $("#compare-save").disabled = $("#compare-scale").hidden = !outcomes.length;
  drawScale($("#compare-scale"), scale);
  panels.forEach(
    (_, index) => (viewAt(index).viewport.element.style.aspectRatio = Math.min(size[0] / size[1], 3)),
  );
  views.forEach(({ figure }, index) => (figure.hidden = index >= panels.length));
  panels.forEach((panel, index) => {
    views[index].caption.replaceChildren(make("div", {}, titleOf(panel.settings)), ...captionOf(panel));
    views[index].viewport.draw({ overlay: panel.outcome && overlayOf(panel.outcome, layer, scale) });
  });
}

export function startCompare() {
  const options = (selector, entries, checked) =>
    $(selector).append(
      ...entries.map(([value, text]) =>
        make(
          "label",
          { className: "check" },
          make("input", {
            type: "checkbox",
            value,
            checked: checked.includes(value),
            onchange: () => update(),
          }),
          text,
        ),
      ),
    );
  options("#compare-methods", Object.entries(host.settings.methods), ["refined", "countingdino"]);
  options(
    "#compare-backbones",
    Object.keys(host.settings.backbones).map((name) => [name, name]),
    [state.settings.backbone, "dinov2-small"],
  );
  options(
    "#compare-levels",
    [0, 1, 2, 3].map((k) => [k, `k = ${k}`]),
    [0],
  );

  $("#show-compare").onclick = () => {
    $("#compare-choices").open = !state.doc.panels.length;
    $("#compare-dialog").showModal();
    update();
  };
  $("#compare-run").onclick = attempt(run);
  $("#compare-stop").onclick = () => running?.controller.abort();
  $("#true-count").oninput = ({ target }) =>
    amend({ true_count: target.valueAsNumber >= 0 ? target.valueAsNumber : null });
  $("#compare-save").onclick = attempt(async () => {
    const { photo, doc } = state;
    download(
      await postAbout(photo, "figure", { document: doc, raw: layer === "raw_density" }),
      `${stem(doc.name)}-comparison.png`,
    );
  });
  onChoice("#compare-layers", "layer", (chosen) => {
    layer = chosen;
    update();
  });
  onChoice("#compare-dialog", "zoom", (step) => state.doc.panels.length && views[0].viewport.zoomBy(step));

  subscribe(() => {
    if (running && (running.about !== currentQuestion() || !state.doc.panels.length))
      running.controller.abort();
    if ($("#compare-dialog").open) draw();
  });
}
