// Methods, backbones and levels side by side, ranked, on one colour scale.

import { highestOf, overlayOf } from "../editor/density.js";
import { addGestures } from "../editor/gestures.js";
import { borderShapes } from "../editor/marks.js";
import { Viewport } from "../editor/viewport.js";
import { config, dotMethod, honours, titleOf } from "../model/config.js";
import { canCount, coverOf, narrowedTo, sensitivityOf } from "../model/job.js";
import { annotate, photo, state, subscribe, update } from "../model/store.js";
import { panelTally, tallyOf } from "../model/tally.js";
import { activity, counting, expectedSeconds } from "../network/counter.js";
import { postAbout, Refusal } from "../network/server.js";
import {
  $,
  all,
  attempt,
  download,
  drawScale,
  formatCount,
  formatWait,
  keepChildren,
  make,
  markChoice,
  onChoice,
  setText,
  stem,
} from "./dom.js";
import { variedMethod } from "./settings.js";

const SIGNED = new Intl.NumberFormat("en", { maximumFractionDigits: 1, signDisplay: "exceptZero" });
const SKIPPED = "Skipped.";
let layer = "density";

const ticked = (selector) => all(`${selector} :checked`).map((input) => input.value);
const isPending = (panel) => !panel.detection && !panel.error;
const isRunning = () => activity.comparing === state.current && photo().panels.some(isPending);
const countOf = (panel) => panelTally(state.job, photo(), panel)?.count;

/** Each starts from the defaults, so nothing carries over unseen from the main screen. @returns {Settings[]} */
function choices() {
  const steps = Object.fromEntries(all("#compare-steps input").map(({ value, checked }) => [value, checked]));
  const varied = ticked("#compare-backbones").flatMap((backbone) =>
    ticked("#compare-levels").map((k) => ({ backbone, k: Number(k), ...steps })),
  );
  return ticked("#compare-methods").flatMap((method) =>
    (honours(method, "k") ? varied : [{}]).map((more) => ({ ...config.blankJob.settings, method, ...more })),
  );
}

function run() {
  const [wanted, entry] = [choices(), photo()];
  if (wanted.length > config.limits.panels)
    throw new Refusal(`That makes ${wanted.length} panels, over the limit of ${config.limits.panels}.`);
  if (wanted.some(({ method }) => !canCount(state.job, entry, method)))
    throw new Refusal("Draw a box on this photo first.");
  const known = (settings) =>
    entry.panels.find((panel) => panel.detection && titleOf(panel.settings) === titleOf(settings));
  $("#compare-choices").open = false;
  activity.comparing = entry.id;
  annotate({
    panels: wanted.map((settings) => known(settings) ?? { settings, detection: null, error: null }),
  });
}

/** @param {(panel: Panel, index: number) => boolean} isChosen */
const skip = (isChosen) =>
  annotate({
    panels: photo().panels.map((one, index) =>
      isPending(one) && isChosen(one, index) ? { ...one, error: SKIPPED } : one,
    ),
  });

/** @param {Panel} panel */
function statusOf(panel) {
  if (panel.error) return panel.error;
  if (panel.detection) return `${panel.detection.seconds.toFixed(2)} s`;
  const progress = counting.running?.panel === panel && counting.running.progress;
  if (!progress) return isRunning() ? "Waiting…" : "Not counted.";
  return progress.total > 1 ? `${progress.done} of ${progress.total}…` : `${progress.stage.split(" ")[0]}…`;
}

/** @param {Panel} panel */
function errorOf(panel) {
  const truth = photo().true_count;
  return panel.detection && truth !== null ? countOf(panel) - truth : null;
}

/** @param {number} index */
function makeRank(index) {
  const reveal = () => $("#panels").children[index].scrollIntoView({ block: "nearest", behavior: "smooth" });
  const skipIt = () => skip((_, other) => other === index);
  return make(
    "li",
    {},
    make("button", { className: "title", onclick: reveal }),
    make("b"),
    make("span"),
    make("button", { className: "link", onclick: skipIt }, "Skip"),
  );
}

/** By error if the true count is known, and otherwise by count. @param {Panel[]} panels */
function drawRanking(panels) {
  const measure = (index) =>
    panels[index].detection ? Math.abs(errorOf(panels[index]) ?? countOf(panels[index])) : Number.MAX_VALUE;
  const order = [...panels.keys()].sort((a, b) => measure(a) - measure(b));
  for (const row of keepChildren($("#ranking"), order, makeRank)) {
    const [panel, [title, count, detail, skipper]] = [panels[row.key], row.children];
    const error = errorOf(panel);
    const isBest = error !== null && measure(row.key) === measure(order[0]);
    setText(title, titleOf(panel.settings));
    title.title = title.textContent;
    setText(count, panel.detection ? formatCount(countOf(panel)) : "");
    setText(detail, error === null ? statusOf(panel) : `${isBest ? "★ " : ""}error ${SIGNED.format(error)}`);
    row.classList.toggle("best", isBest);
    skipper.hidden = !isPending(panel) || !isRunning();
  }
}

function makeFigure() {
  const viewport = new Viewport();
  addGestures(viewport, { inList: true });
  const caption = make("figcaption", {}, make("div"), make("b"), make("span"));
  return Object.assign(make("figure", {}, viewport.element, caption), { viewport });
}

/** How the panels differ from what the main screen shows. @param {Panel[]} panels */
function remarks(panels) {
  const [{ job }, entry] = [state, photo()];
  const has = (test) => panels.some(({ settings }) => test(config.methods[settings.method], settings));
  const own = tallyOf(job, entry, entry.detections[dotMethod()] ?? null);
  return [
    has((method, { sensitivity }) => method.givesDots && sensitivity !== sensitivityOf(job, entry)) &&
      `The main screen's sensitivity is ${sensitivityOf(job, entry)}; panels use the default.`,
    entry.corrections.length &&
      `Panels leave out your corrections${own ? `, which give ${formatCount(own.count)}` : ""}.`,
    new Set(entry.boxes.map(({ label }) => label)).size > 1 &&
      has((method) => method.needsBoxes && !method.tellsKindsApart) &&
      `${config.methods[variedMethod()].title} uses only the first class's boxes, where ${config.methods[dotMethod()].title} counts every class and heeds “not these”.`,
    has((method) => method.needsBoxes && !method.givesDots) &&
      "In a grey border, an object's box would not fit inside the photo, so there is no density.",
  ]
    .filter(Boolean)
    .join(" ");
}

function draw() {
  const [entry, wanted] = [photo(), choices()];
  const [{ panels, size, true_count: truth }, covers] = [entry, coverOf(state.job, entry)];
  const seconds = wanted.reduce((total, settings) => total + Math.max(expectedSeconds(settings), 0.3), 0);
  setText("#compare-run", `Compare ${wanted.length} (about ${formatWait(seconds)})`);
  Object.assign($("#compare-run"), { disabled: !wanted.length, hidden: isRunning() });
  $("#compare-stop").hidden = !isRunning();
  markChoice("#compare-layers", "layer", layer);
  if ($("#true-count") !== document.activeElement) $("#true-count").value = truth ?? "";
  setText("#compare-remarks", remarks(panels));
  drawRanking(panels);

  const detections = panels.map((panel) => panel.detection).filter(Boolean);
  const scale = { highest: Math.max(0, ...detections.map((one) => highestOf(one, covers))), power: 0.5 };
  $("#compare-view").hidden = !detections.length;
  drawScale($("#compare-scale"), scale);
  const figures = keepChildren($("#panels"), [...panels.keys()], makeFigure);
  for (const { viewport } of figures) viewport.element.style.aspectRatio = Math.min(size[0] / size[1], 3);
  figures.forEach(
    (
      {
        viewport,
        lastChild: {
          children: [title, count, detail],
        },
      },
      index,
    ) => {
      const [panel, { detection }] = [panels[index], panels[index]];
      const error = errorOf(panel);
      setText(title, titleOf(panel.settings));
      setText(count, detection ? formatCount(countOf(panel)) : "");
      setText(detail, `${error === null ? "" : `error ${SIGNED.format(error)}, `}${statusOf(panel)}`);
      viewport.draw(
        detection
          ? {
              overlay: overlayOf(detection, layer, covers, scale),
              shapes: () => borderShapes(entry, detection),
            }
          : {},
      );
    },
  );
}

function addChoices(selector, entries, checked) {
  const box = (value) =>
    make("input", { type: "checkbox", value, checked: checked.includes(value), onchange: () => update() });
  $(selector).append(
    ...entries.map(([value, text]) => make("label", { className: "check" }, box(value), text)),
  );
}

export function startCompare() {
  addChoices(
    "#compare-methods",
    Object.entries(config.methods).map(([name, { title }]) => [name, title]),
    [dotMethod(), variedMethod()],
  );
  addChoices(
    "#compare-backbones",
    Object.keys(config.backbones).map((name) => [name, name]),
    [config.blankJob.settings.backbone, "dinov2-small"],
  );
  addChoices(
    "#compare-levels",
    config.levels.map((k) => [k, `k = ${k}`]),
    [0],
  );
  addChoices(
    "#compare-steps",
    [
      ["ellipse", "Use the ellipse"],
      ["threshold", "Use the threshold"],
    ],
    ["ellipse", "threshold"],
  );

  $("#show-compare").addEventListener("click", () => {
    $("#compare-choices").open = !photo().panels.length;
  });
  $("#compare-run").onclick = attempt(run);
  $("#compare-stop").onclick = () => skip(() => true);
  $("#true-count").oninput = ({ target }) =>
    annotate({ true_count: target.valueAsNumber >= 0 ? target.valueAsNumber : null });
  $("#compare-save").onclick = attempt(async () => {
    const entry = photo();
    const figure = await postAbout(narrowedTo(state.job, entry), "figure", { raw: layer === "raw_density" });
    download(figure, `${stem(entry.name)}-comparison.png`);
  });
  onChoice("#compare-layers", "layer", (chosen) => {
    layer = chosen;
    update();
  });
  onChoice("#compare-dialog", "zoom", (step) => $("#panels figure")?.viewport.zoomBy(step));
  subscribe(() => $("#compare-dialog").open && draw());
}
