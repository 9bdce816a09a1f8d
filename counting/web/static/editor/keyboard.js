// Shortcuts, and a cursor that lets the keyboard do all that a pointer can. Help lists them.

import { withSensitivity } from "../model/edits.js";
import { clamp } from "../model/geometry.js";
import { sensitivityOf } from "../model/job.js";
import { edit, photo, redo, show, state, undo, update } from "../model/store.js";
import { GRAB_PIXELS } from "./gestures.js";
import { beginStroke, deleteSelectedBox, TOOLS } from "./tools.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const [STEP_PIXELS, FAST_STEP_PIXELS] = [4, 32];
const TYPED_IN = "select, input[type=text], input[type=number]";

/** @param {number} step */
function stepPhoto(step) {
  const { photos } = state.job;
  show(photos[clamp(photos.indexOf(photo()) + step, 0, photos.length - 1)].id);
}

/** @param {number} hundredths */
function nudgeSensitivity(hundredths) {
  const value = clamp(Math.round(sensitivityOf(state.job, photo()) * 100 + hundredths) / 100, 0, 1);
  edit(withSensitivity(state.job, photo(), value), "sensitivity keys");
}

/**
 * `more` maps further keys to their actions.
 * @param {import("./viewport.js").Viewport} viewport @param {(tool: string) => void} chooseTool
 * @param {() => void} abandonPointers @param {Record<string, () => void>} more
 */
export function addKeyboard(viewport, chooseTool, abandonPointers, more) {
  const keys = { spaceHeld: false };
  let stroke = null;

  function moveCursor(direction, fast) {
    const { x, y, across, down, scale } = viewport.view;
    const step = direction.map((sign) => (sign * (fast ? FAST_STEP_PIXELS : STEP_PIXELS)) / scale);
    if (state.tool === "pan") return viewport.pan(step[0] * 4, step[1] * 4);
    const from = state.cursor ?? [x + across / 2, y + down / 2];
    const cursor = from.map((value, axis) => clamp(value + step[axis], 0, photo().size?.[axis] ?? 0));
    viewport.pan(cursor[0] - clamp(cursor[0], x, x + across), cursor[1] - clamp(cursor[1], y, y + down));
    update({ cursor });
    stroke?.move(cursor);
  }

  function pressCursor() {
    if (!state.cursor) return moveCursor([0, 0]);
    const dragging = stroke;
    stroke ??= beginStroke(state.cursor, GRAB_PIXELS.mouse / viewport.view.scale);
    if (!dragging && ["box", "negative"].includes(state.tool)) return;
    stroke?.release(state.cursor, Boolean(dragging && state.draft));
    stroke = null;
  }

  function abandon() {
    stroke = null;
    abandonPointers();
    update({ corners: [], draft: null, selected: null, cursor: null });
  }

  function remove() {
    stroke = null;
    deleteSelectedBox();
  }

  function arrow({ key, target, shiftKey }) {
    const [across, down] = ARROWS[key];
    if (state.job.photos.length > 1 && !state.cursor && !target.closest("input"))
      return () => stepPhoto(across + down);
    return target === viewport.element && (() => moveCursor(ARROWS[key], shiftKey));
  }

  function shortcut(event) {
    const [{ key, target }, letter] = [event, event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[letter];
    if (event.altKey) return null;
    if (key in ARROWS) return arrow(event);
    if (key === "Enter" && target === viewport.element) return pressCursor;
    // Over the photo, Space is for panning, even while a button that was clicked has the focus.
    if (key === " " && (viewport.element.matches(":hover") || !target.closest("button, input, summary")))
      return () =>
        Object.assign(keys, { spaceHeld: true }) && viewport.element.focus({ preventScroll: true });
    if (key in ZOOMS) return () => viewport.zoomBy(ZOOMS[key]);
    if (/^[1-9]$/.test(key)) return () => update({ label: key - 1 });
    const tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === letter);
    if (tool) return () => chooseTool(tool);
    if (event.repeat && letter in more) return null;
    const others = { delete: remove, backspace: remove, escape: abandon, ...more };
    return { "[": () => nudgeSensitivity(-5), "]": () => nudgeSensitivity(5), ...others }[letter];
  }

  window.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest(TYPED_IN);
    const action = !state.welcome && !typing && !document.querySelector("dialog[open]") && shortcut(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  for (const type of ["keyup", "blur"])
    window.addEventListener(type, () => Object.assign(keys, { spaceHeld: false }));
  return keys;
}
