// Shortcuts, and a cursor that lets the keyboard do all that a pointer can. Help lists them.

import { $ } from "./dom.js";
import { amend, changeSettings, redo, state, undo, update } from "./store.js";
import { beginStroke, deleteSelectedBox, TOOLS } from "./tools.js";
import { clamp } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const [STEP_PIXELS, FAST_STEP_PIXELS, GRAB_PIXELS] = [4, 32, 8];

export function addKeyboard(viewport, chooseTool, abandonPointers) {
  const keys = { spaceHeld: false };
  let stroke = null;

  function moveCursor([across, down], fast) {
    const view = viewport.view;
    const step = (fast ? FAST_STEP_PIXELS : STEP_PIXELS) / view.scale;
    if (state.tool === "pan") return viewport.pan(across * step * 4, down * step * 4);
    const from = state.cursor ?? { x: view.x + view.across / 2, y: view.y + view.down / 2 };
    const cursor = {
      x: clamp(from.x + across * step, 0, state.doc.size[0]),
      y: clamp(from.y + down * step, 0, state.doc.size[1]),
    };
    viewport.pan(
      cursor.x - clamp(cursor.x, view.x, view.x + view.across),
      cursor.y - clamp(cursor.y, view.y, view.y + view.down),
    );
    update({ cursor });
    stroke?.move(cursor);
  }

  function pressCursor() {
    if (!state.cursor) return moveCursor([0, 0]);
    const dragging = stroke;
    stroke ??= beginStroke(state.cursor, GRAB_PIXELS / viewport.view.scale);
    if (!dragging && ["box", "negative"].includes(state.tool)) return;
    stroke?.release(state.cursor, Boolean(dragging && state.draft));
    stroke = null;
  }

  function abandon() {
    stroke = null;
    abandonPointers();
    update({ corners: [], draft: null, selected: null });
  }

  function shortcut(event) {
    const { key } = event;
    const letter = key.toLowerCase();
    if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[letter];
    if (event.altKey) return null;
    if (event.target === viewport.element) {
      if (key in ARROWS) return () => moveCursor(ARROWS[key], event.shiftKey);
      if (key === "Enter") return pressCursor;
    }
    if (key === " " && !event.target.closest("button, input, summary")) return () => (keys.spaceHeld = true);
    if (key in ZOOMS) return () => viewport.zoomBy(ZOOMS[key]);
    if (/^[1-9]$/.test(key)) return () => update({ label: key - 1 });
    const tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === letter);
    if (tool) return () => chooseTool(tool);
    const nudge = (step) => () =>
      changeSettings(
        { sensitivity: clamp(Math.round(state.settings.sensitivity * 100 + step) / 100, 0, 1) },
        amend,
      );
    const remove = () => {
      stroke = null;
      deleteSelectedBox();
    };
    return {
      Delete: remove,
      Backspace: remove,
      Escape: abandon,
      "[": nudge(-5),
      "]": nudge(5),
      "?": () => $("#help-dialog").showModal(),
    }[key];
  }

  window.addEventListener("keydown", (event) => {
    const typing = event.target.closest?.("select, input[type=text], input[type=number]");
    const action = !state.welcome && !typing && !$("dialog[open]") && shortcut(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  for (const type of ["keyup", "blur"]) window.addEventListener(type, () => (keys.spaceHeld = false));
  return keys;
}
