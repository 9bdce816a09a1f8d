// The photo with its boxes, dots and overlays, and the toolbar above it.

import { densityOf, overlayOf } from "./density.js";
import { $, formatCount, host, makeSvg, markChoice, onChoice, setText } from "./dom.js";
import { correctedDots, objectSize } from "./dots.js";
import { addGestures } from "./gestures.js";
import { addKeyboard } from "./keyboard.js";
import { redo, state, subscribe, undo, update } from "./store.js";
import { beginStroke, boxAt, cornersOf, deleteSelectedBox, everyBox, TOOLS } from "./tools.js";
import { fitPhoto, Viewport } from "./viewport.js";

const GRAB_PIXELS = { mouse: 8, pen: 10, touch: 16 };
export const LAYER_NAMES = { raw_density: "Before the threshold", density: "After the threshold" };

/** Methods without dots show their density instead. */
export const shownLayer = () =>
  state.layer === "dots" && state.settings.method !== "refined" ? "density" : state.layer;
export const densityScale = (outcome) => ({ highest: densityOf(outcome, "raw_density").highest, power: 1 });

/** A line with a dark edge, which shows on any photo. */
const outlined = (tag, attributes, stroke, width = 2) => [
  makeSvg(tag, { ...attributes, stroke: "#0009", "stroke-width": width + 2 }),
  makeSvg(tag, { ...attributes, stroke, "stroke-width": width, class: "line" }),
];

const handles = (corners, scale) =>
  corners.map(([cx, cy]) => makeSvg("circle", { cx, cy, r: 4 / scale, fill: "#fff", stroke: "#000" }));

function shapesOf(doc, scale) {
  const { method } = doc.settings;
  const first = doc.classes.find((one) => one.boxes.length);
  const boxShapes = (box, colour, used, dashes = "none") => {
    const [x, y, right, bottom] = box;
    const rectangle = {
      x,
      y,
      width: right - x,
      height: bottom - y,
      opacity: used ? 1 : 0.3,
      "stroke-dasharray": dashes,
    };
    return [
      ...outlined("rect", rectangle, colour),
      ...(box === state.selected ? handles(cornersOf(box), scale) : []),
    ];
  };
  const shapes = [
    ...doc.classes.flatMap((one, label) => {
      const used = method === "refined" || (method === "countingdino" && one === first);
      return one.boxes.flatMap((box) => boxShapes(box, host.settings.classColours[label], used));
    }),
    ...doc.negatives.flatMap((box) =>
      boxShapes(box, host.settings.negativeColour, method === "refined", "6 3"),
    ),
  ];
  if (doc.region) {
    const outside = `M${cornersOf([0, 0, ...doc.size]).join("L")}ZM${doc.region.join("L")}Z`;
    shapes.unshift(makeSvg("path", { d: outside, fill: "#0008", "fill-rule": "evenodd" }));
    shapes.push(...outlined("polygon", { points: doc.region.join(" ") }, "#fff"));
    if (state.tool === "region") shapes.push(...handles(doc.region, scale));
  }
  shapes.push(
    ...outlined("polyline", { points: state.corners.join(" ") }, "#fff"),
    ...handles(state.corners, scale),
  );
  if (state.cursor) {
    const [{ x, y }, arm] = [state.cursor, 12 / scale];
    shapes.push(...outlined("path", { d: `M${x - arm},${y}h${2 * arm}M${x},${y - arm}v${2 * arm}` }, "#fff"));
  }
  return shapes;
}

function drawPhoto(main, second) {
  const doc = { ...state.doc, ...state.draft };
  const layer = shownLayer();
  const scene = (name) => {
    const shared = { shapes: (scale) => shapesOf(doc, scale), objectSize: objectSize(doc) };
    if (name === "dots")
      return { ...shared, dots: state.draft?.removed ? correctedDots(doc).dots : doc.dots };
    if (!doc.outcome) return shared;
    const tag = `${LAYER_NAMES[name]}: ${formatCount(densityOf(doc.outcome, name).sum)}`;
    return { ...shared, tag, overlay: overlayOf(doc.outcome, name, densityScale(doc.outcome)) };
  };
  second.element.hidden = layer !== "both";
  main.draw(scene(layer === "both" ? "raw_density" : layer));
  if (layer === "both") second.draw(scene("density"));
  main.sharpen();
}

export function chooseTool(tool) {
  if (TOOLS[tool].refinedOnly && state.settings.method !== "refined") return;
  update({ tool, corners: [], layer: tool === "dot" || tool === "erase" ? "dots" : state.layer });
}

export function startEditor() {
  const [main, second] = [new Viewport(), new Viewport()];
  Object.assign(main.element, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Photo. Arrow keys move a cursor, and Enter uses the tool.",
  });
  $("#views").append(main.element, second.element);

  const grab = (event) => (GRAB_PIXELS[event.pointerType] ?? GRAB_PIXELS.mouse) / main.view.scale;
  const gestures = [main, second].map((viewport) => {
    viewport.element.addEventListener("pointermove", (event) => {
      const { box, anchor } = ["box", "negative"].includes(state.tool)
        ? boxAt(viewport.toPhoto(event), grab(event))
        : {};
      viewport.element.style.cursor =
        state.tool === "pan" ? "grab" : anchor ? "nwse-resize" : box ? "move" : "crosshair";
    });
    return addGestures(viewport, (event) => {
      update({ cursor: null });
      return !keys.spaceHeld && beginStroke(viewport.toPhoto(event), grab(event));
    });
  });
  const keys = addKeyboard(main, chooseTool, () => gestures.forEach((one) => one.abandon()));

  onChoice("#tools", "tool", chooseTool);
  onChoice("#toolbar", "zoom", (step) => main.zoomBy(step));
  $("#undo").onclick = undo;
  $("#redo").onclick = redo;
  $("#delete-box").onclick = deleteSelectedBox;

  let shownPhoto = null;
  subscribe(() => {
    $("#editor").hidden = state.welcome;
    if (state.welcome) return;
    if (shownPhoto !== state.photo.id) fitPhoto();
    shownPhoto = state.photo.id;
    if (TOOLS[state.tool].refinedOnly && state.settings.method !== "refined") chooseTool("box");
    markChoice("#tools", "tool", state.tool);
    const unboxed = state.tool === "box" && state.settings.method === "countformer";
    setText(
      "#hint",
      unboxed ? "CountFormer needs no boxes: it counts whatever repeats most." : TOOLS[state.tool].hint,
    );
    $("#undo").disabled = !state.past.length;
    $("#redo").disabled = !state.future.length;
    $("#delete-box").disabled = !everyBox(state.doc).includes(state.selected);
    drawPhoto(main, second);
  });
}
