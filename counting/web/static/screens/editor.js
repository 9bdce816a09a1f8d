// The photo with its boxes, dots and overlays, and the toolbar above it.

import { highestOf, overlayOf } from "../editor/density.js";
import { ERASER, outlineOf, shownDetection } from "../editor/dot-tools.js";
import { addGestures, grabPixels } from "../editor/gestures.js";
import { addKeyboard } from "../editor/keyboard.js";
import { borderShapes, marksOf } from "../editor/marks.js";
import { beginStroke, boxAt, deleteSelectedBox, TOOLS } from "../editor/tools.js";
import { fitPhoto, Viewport } from "../editor/viewport.js";
import { config, dotMethod } from "../model/config.js";
import { coverOf, entryOf, lenderOf } from "../model/job.js";
import { isFiltered, measureOf } from "../model/measures.js";
import { photo, redo, state, subscribe, undo, update } from "../model/store.js";
import { densityOf, objectSize, tallyOf } from "../model/tally.js";
import { counting } from "../network/counter.js";
import { $, formatCount, make, markChoice, onChoice, setText } from "./dom.js";

const LAYER_NAMES = { raw_density: "Before the threshold", density: "After the threshold" };

export const showsDots = () => config.methods[state.settings.method].givesDots;

/** Methods without dots show their density instead. */
export const shownLayer = () => (state.layer === "dots" && !showsDots() ? "density" : state.layer);

/** @param {Detection} detection */
export const densityScale = (detection) => ({
  highest: highestOf(detection, coverOf(state.job, photo())),
  power: 1,
});

/** Those of a first count that is under way, part by part. */
function earlyDots() {
  const points =
    counting.running?.id === state.current && !counting.running.panel ? counting.running.points : [];
  return points.map((at) => ({ at, label: 0, confidence: 1, source: "found" }));
}

/** Grey for those that are left out or unmeasured. @param {Entry} entry @param {Tally | null} tally */
function outlinesOf(entry, tally) {
  if (!tally || !state.showsOutlines || !(state.measuring || isFiltered(state.job))) return [];
  const counted = new Set(tally.dots);
  const isMeasured = (dot) => counted.has(dot) && measureOf(state.job, entry, dot, "area") !== null;
  return tally.unfiltered
    .map((dot) => ({
      polygon: outlineOf(entry, dot),
      colour: isMeasured(dot) ? config.classColours[dot.label] : "#9ca3af",
    }))
    .filter(({ polygon }) => polygon);
}

/** Around the dots that followed the last correction, and those of the bar that is pointed at. */
function ringsNow() {
  const { added = [], removed = [], reclassed = [] } = state.followed ?? {};
  return [
    { dots: removed, colour: config.negativeColour },
    { dots: [...added, ...reclassed, ...(state.pointed?.dots ?? [])], colour: "#fff" },
  ];
}

/** @param {string} layer */
function sceneOf(layer) {
  const job = state.draft ?? state.job;
  const entry = entryOf(job, state.current);
  if (state.marksHidden || !entry.size) return {};
  const shapes = (scale) => marksOf(job, entry, scale);
  if (layer === "dots") {
    const [detection, faded] = [shownDetection(photo()), !photo().detections[dotMethod()]];
    const tally = tallyOf(job, entry, detection ?? null);
    const dots = (faded && earlyDots().length ? earlyDots() : tally?.dots) ?? [];
    return {
      shapes,
      dots,
      objectSize: objectSize(entry, detection),
      faded,
      outlines: outlinesOf(entry, tally),
      rings: ringsNow(),
    };
  }
  const [detection, covers] = [entry.detections[state.settings.method], coverOf(state.job, photo())];
  if (!detection) return { shapes };
  return {
    shapes: (scale) => [...borderShapes(entry, detection), ...shapes(scale)],
    tag: `${LAYER_NAMES[layer]}: ${formatCount(densityOf(detection, layer, covers).sum)}`,
    overlay: overlayOf(detection, layer, covers, densityScale(detection)),
  };
}

/** @param {string} tool */
function chooseTool(tool) {
  if (TOOLS[tool].needsDots && !showsDots()) return;
  update({
    tool,
    corners: [],
    tip: "",
    layer: ["dot", "erase", "class"].includes(tool) ? "dots" : state.layer,
  });
}

function hint() {
  if (state.tip) return state.tip;
  if (state.marksHidden) return "The marks are hidden. Press V to show them.";
  if (state.tool !== "box") return TOOLS[state.tool].hint;
  const { title, needsBoxes } = config.methods[state.settings.method];
  if (!needsBoxes) return `${title} needs no boxes: it counts whatever repeats most.`;
  return lenderOf(state.job, photo())
    ? "Draw a box here to give this photo examples of its own."
    : TOOLS.box.hint;
}

/** Shows what a press would take hold of, or sweep away. @param {Viewport} viewport */
function addPointerHints(viewport) {
  const ring = viewport.element.appendChild(make("i", { className: "ring", hidden: true }));
  const follow = (event) => {
    const grab = grabPixels(event) / viewport.view.scale;
    const { drawn, anchor } = ["box", "negative"].includes(state.tool)
      ? boxAt(viewport.toPhoto(event), grab)
      : {};
    const cursor = anchor ? "nwse-resize" : drawn ? "move" : "crosshair";
    viewport.element.style.cursor = state.tool === "pan" ? "grab" : cursor;
    const { left, top } = viewport.element.getBoundingClientRect();
    const width = `${2 * ERASER * grabPixels(event)}px`;
    Object.assign(ring.style, {
      left: `${event.clientX - left}px`,
      top: `${event.clientY - top}px`,
      width,
      height: width,
    });
    ring.hidden = state.tool !== "erase" || event.type === "pointerleave";
  };
  for (const type of ["pointermove", "pointerdown", "pointerleave"])
    viewport.element.addEventListener(type, follow);
}

export function startEditor() {
  const [main, second] = [new Viewport(), new Viewport()];
  const label = "Photo. Enter shows a cursor, arrow keys move it, and Enter uses the tool.";
  Object.assign(main.element, { tabIndex: 0, role: "application", ariaLabel: label });
  $("#views").append(main.element, second.element);

  const press = (viewport) => (event) => {
    main.element.focus({ preventScroll: true }); // so that a name being typed is saved before the stroke
    update({ cursor: null });
    return !keys.spaceHeld && beginStroke(viewport.toPhoto(event), grabPixels(event) / viewport.view.scale);
  };
  const gestures = [main, second].map((viewport) => addGestures(viewport, { press: press(viewport) }));
  const toggleMarks = () => update({ marksHidden: !state.marksHidden });
  const abandon = () => {
    for (const gesture of gestures) gesture.abandon();
  };
  const more = {
    v: toggleMarks,
    c: () => $("#checked").click(),
    g: () => $("#next-photo:not([hidden])")?.click(),
    "?": () => $("#show-help").click(),
  };
  const keys = addKeyboard(main, chooseTool, abandon, more);
  for (const viewport of [main, second]) addPointerHints(viewport);

  onChoice("#tools", "tool", chooseTool);
  onChoice("#toolbar", "zoom", (step) => main.zoomBy(step));
  $("#undo").onclick = undo;
  $("#redo").onclick = redo;
  $("#delete-box").onclick = deleteSelectedBox;
  $("#hide-marks").onclick = toggleMarks;

  let shown = "";
  subscribe(() => {
    $("#editor").hidden = state.welcome;
    if (state.welcome) return;
    const key = `${state.work.id} ${state.current}`;
    if (shown !== key) fitPhoto();
    shown = key;
    if (TOOLS[state.tool].needsDots && !showsDots()) chooseTool("box");
    $("[data-tool=class]").hidden = !showsDots() || state.job.classes.length < 2;
    markChoice("#tools", "tool", state.tool);
    setText("#hint", hint());
    $("#hint").classList.toggle("tip", Boolean(state.tip));
    $("#undo").disabled = !state.past.length && !state.corners.length;
    $("#redo").disabled = !state.future.length;
    $("#delete-box").disabled = !photo().boxes.includes(state.selected);
    $("#hide-marks").ariaPressed = String(state.marksHidden);
    for (const curve of $("#brighten feComponentTransfer").children)
      curve.setAttribute("exponent", String(1 / state.contrast));
    const layer = shownLayer();
    second.element.hidden = layer !== "both";
    main.draw(sceneOf(layer === "both" ? "raw_density" : layer));
    if (layer === "both") second.draw(sceneOf("density"));
    main.sharpen();
  });
}
