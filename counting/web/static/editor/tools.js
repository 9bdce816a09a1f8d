// What each tool does. A tool takes the pressed point and `grab`, a fingertip's reach in photo pixels.
// It gives { drag(point), click() }, which return the changed job or nothing, and whether it `holds`
// something that was there.

import { config } from "../model/config.js";
import { boundsOf, cornersOf, distance, inside } from "../model/geometry.js";
import { edit, editPhoto, photo, state, update } from "../model/store.js";
import { classTool, dotTool, eraser, outlineTool, scaleTool } from "./dot-tools.js";
import { changed, shifted, spanning } from "./places.js";
import { regionTool } from "./region-tool.js";

const THINNEST_BOX = 0.7; // times `grab`

export function deleteSelectedBox() {
  const { boxes } = photo();
  if (boxes.includes(state.selected)) editPhoto({ boxes: boxes.filter((one) => one !== state.selected) });
}

/** The box under a point, and the corner opposite the one that it is near, if it is near one. @param {Point} point @param {number} grab */
export function boxAt(point, grab) {
  for (const drawn of photo().boxes.toReversed()) {
    const [corners, [left, top, right, bottom]] = [cornersOf(drawn.box), drawn.box];
    const reach = Math.min(grab, (right - left) / 3, (bottom - top) / 3);
    const near = corners.findIndex((corner) => distance(corner, point) <= reach);
    if (near >= 0) return { drawn, anchor: corners[(near + 2) % 4] };
    if (inside(corners, point)) return { drawn };
  }
  return {};
}

const boxTool = (labelNow) => (start, grab) => {
  const { drawn, anchor } = boxAt(start, grab);
  update({ selected: drawn ?? null });
  if (!drawn && photo().boxes.length >= config.limits.boxes) {
    update({ tip: `A photo can have ${config.limits.boxes} boxes. Three are usually enough.` });
    return {};
  }
  const drag = (point) => {
    const box =
      drawn && !anchor
        ? boundsOf(shifted(cornersOf(drawn.box), start, point))
        : spanning(anchor ?? start, point, grab * THINNEST_BOX);
    const [made, { boxes }] = [box && { box, label: drawn ? drawn.label : labelNow() }, photo()];
    update({ selected: made ?? drawn });
    return (
      made && changed({ boxes: drawn ? boxes.map((one) => (one === drawn ? made : one)) : [...boxes, made] })
    );
  };
  const click = () =>
    void (drawn || update({ tip: "Drag from one corner of an object to the opposite one." }));
  return { drag, click, holds: Boolean(drawn) };
};

export const TOOLS = {
  box: {
    key: "b",
    begin: boxTool(() => state.label),
    hint: "Draw a box around one to three of the things to count. Drag a box or its corners to adjust it.",
  },
  negative: {
    key: "n",
    needsDots: true,
    begin: boxTool(() => null),
    hint: "Draw a box around one or two look-alikes that should not be counted.",
  },
  dot: {
    key: "d",
    needsDots: true,
    begin: dotTool,
    hint: "Click to add a dot, click a dot to remove it, or drag it to move it.",
  },
  erase: {
    key: "e",
    needsDots: true,
    begin: eraser,
    hint: "Sweep over dots to remove those in the ring. Zoom in for a finer one.",
  },
  class: {
    key: "k",
    needsDots: true,
    begin: classTool,
    hint: "Click a dot to give it the chosen class, or else the next one.",
  },
  outline: {
    needsDots: true,
    begin: outlineTool,
    hint: "Draw around an object to redraw its outline. Click one to leave it unmeasured, or to take that back.",
  },
  scale: {
    needsDots: true,
    begin: scaleTool,
    hint: "Drag a line along something of known length, then type that length.",
  },
  region: {
    key: "r",
    begin: regionTool,
    hint: "Drag a rectangle, or click the corners of a polygon and then its first again. Drag a region to move it.",
  },
  pan: { key: "h", hint: "Drag to move around the photo. Scroll or pinch to zoom." },
};

/** Start the current tool. Its changes show as a draft until the release. @param {Point} start @param {number} grab */
export function beginStroke(start, grab) {
  const tool = photo().size && TOOLS[state.tool].begin?.(start, grab);
  if (!tool) return null;
  update({ marksHidden: false });
  const abandon = () => update({ draft: null, trail: [] });
  const { edits, current } = state;
  const untouched = () => edits === state.edits && current === state.current; // by an undo, say
  return {
    abandon,
    holds: tool.holds,
    move: (point) => untouched() && update({ draft: tool.drag?.(point) || null }),
    release(point, dragged) {
      const job = untouched() && (dragged && tool.drag ? tool.drag(point) : tool.click?.());
      if (job) edit(job);
      abandon();
    },
  };
}
