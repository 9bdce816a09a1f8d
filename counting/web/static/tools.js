// What each tool does. A tool takes the pressed point and `grab`, a fingertip's reach in photo
// pixels, and gives { drag(point), click() }. Those return changes to the document, or nothing.

import { host, showAlert } from "./dom.js";
import { corrector, distance, regionTest } from "./dots.js";
import { edit, state, update } from "./store.js";
import { clamp } from "./viewport.js";

const ERASER = 2.5; // times `grab`

export const everyBox = (doc) => [...doc.classes.flatMap((one) => one.boxes), ...doc.negatives];
export const cornersOf = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];
const asPoint = ([x, y]) => ({ x, y });
const round = (value) => Math.round(value * 10) / 10;
const onPhoto = ({ x, y }) => ({
  x: round(clamp(x, 0, state.doc.size[0])),
  y: round(clamp(y, 0, state.doc.size[1])),
});

function spanning(first, second) {
  const [a, b] = [onPhoto(first), onPhoto(second)];
  const box = [Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y)];
  return box[2] - box[0] >= 1 && box[3] - box[1] >= 1 ? box : null;
}

/** The changes that put `replacements` where `box` was. */
function replacing(box, ...replacements) {
  const swap = (boxes) => boxes.flatMap((one) => (one === box ? replacements : [one]));
  return {
    classes: state.doc.classes.map((one) => ({ ...one, boxes: swap(one.boxes) })),
    negatives: swap(state.doc.negatives),
  };
}

export function deleteSelectedBox() {
  if (everyBox(state.doc).includes(state.selected)) edit(replacing(state.selected));
}

/** The box under a point, and the corner opposite the one that it is near, if it is near one. */
export function boxAt(point, grab) {
  for (const box of everyBox(state.doc).reverse()) {
    const reach = Math.min(grab, (box[2] - box[0]) / 3, (box[3] - box[1]) / 3);
    const near = cornersOf(box).findIndex((corner) => distance(asPoint(corner), point) <= reach);
    if (near >= 0) return { box, anchor: asPoint(cornersOf(box)[(near + 2) % 4]) };
    if (point.x > box[0] && point.x < box[2] && point.y > box[1] && point.y < box[3]) return { box };
  }
  return {};
}

function shifted(box, from, to) {
  const across = clamp(to.x - from.x, -box[0], state.doc.size[0] - box[2]);
  const down = clamp(to.y - from.y, -box[1], state.doc.size[1] - box[3]);
  return box.map((value, index) => round(value + (index % 2 ? down : across)));
}

const boxTool = (adding) => (start, grab) => {
  const { box, anchor } = boxAt(start, grab);
  update({ selected: box ?? null });
  if (!box && everyBox(state.doc).length >= host.settings.limits.boxes) {
    showAlert(`A photo can have ${host.settings.limits.boxes} boxes. Three are usually enough.`);
    return {};
  }
  const drag = (point) => {
    const drawn = box && !anchor ? shifted(box, start, point) : spanning(anchor ?? start, point);
    update({ selected: drawn ?? box });
    return drawn && (box ? replacing(box, drawn) : adding(drawn));
  };
  return { drag };
};

function dotTool(start, grab) {
  if (!state.doc.dots) return {};
  const { nearest, add, remove } = corrector(state.doc);
  const [dot, allowed] = [nearest(start, grab), regionTest(state.doc.region)];
  const put = (point, label) => (allowed(point) ? add({ ...onPhoto(point), label }, dot) : null);
  const isOnPhoto = distance(start, onPhoto(start)) < 0.1;
  return {
    click: () => (dot ? remove([dot]) : isOnPhoto && put(start, state.label)),
    drag: (point) => dot && put(point, dot.label),
  };
}

function eraser(start, grab) {
  if (!state.doc.dots) return {};
  const { nearest, remove } = corrector(state.doc);
  const swept = new Set();
  let last = start;
  const drag = (point) => {
    const steps = Math.ceil(distance(last, point) / grab) || 1;
    for (let step = 0; step <= steps; step++) {
      const along = {
        x: last.x + ((point.x - last.x) * step) / steps,
        y: last.y + ((point.y - last.y) * step) / steps,
      };
      for (let dot; (dot = nearest(along, grab * ERASER, swept));) swept.add(dot);
    }
    last = point;
    return swept.size > 0 && remove([...swept]);
  };
  return { drag, click: () => drag(start) };
}

function regionTool(start, grab) {
  const { corners, doc } = state;
  const place = (point) => Object.values(onPhoto(point));
  const held = corners.length
    ? undefined
    : doc.region?.find((corner) => distance(asPoint(corner), start) <= grab);
  const click = () => {
    const closing = [corners[0], corners.at(-1)].some(
      (corner) => corner && distance(asPoint(corner), start) <= grab,
    );
    if (corners.length >= 3 && (closing || corners.length >= host.settings.limits.corners)) {
      update({ corners: [] });
      return { region: corners };
    }
    if (!closing) update({ corners: [...corners, place(start)] });
  };
  const drag = (point) => {
    if (held) return { region: doc.region.map((corner) => (corner === held ? place(point) : corner)) };
    const box = !corners.length && spanning(start, point);
    return box && { region: cornersOf(box) };
  };
  return { click, drag };
}

const withBox = (box) =>
  state.doc.classes.map((one, label) =>
    label === state.label ? { ...one, boxes: [...one.boxes, box] } : one,
  );

export const TOOLS = {
  box: {
    key: "b",
    begin: boxTool((box) => ({ classes: withBox(box) })),
    hint: "Draw a box around one to three of the things to count. Drag a box or its corners to adjust it.",
  },
  negative: {
    key: "n",
    refinedOnly: true,
    begin: boxTool((box) => ({ negatives: [...state.doc.negatives, box] })),
    hint: "Draw a box around one or two look-alikes that should not be counted.",
  },
  dot: {
    key: "d",
    refinedOnly: true,
    begin: dotTool,
    hint: "Click to add a dot, click a dot to remove it, or drag it to move it.",
  },
  erase: { key: "e", refinedOnly: true, begin: eraser, hint: "Sweep over dots to remove them." },
  region: {
    key: "r",
    begin: regionTool,
    hint: "Drag a rectangle, or click the corners of a polygon and then its first corner again.",
  },
  pan: { key: "h", hint: "Drag to move around the photo. Scroll or pinch to zoom." },
};

/** Start the current tool. Its changes show as a draft until the release. */
export function beginStroke(start, grab) {
  const tool = TOOLS[state.tool].begin?.(start, grab);
  if (!tool) return null;
  const abandon = () => update({ draft: null });
  const { past } = state;
  const untouched = () => past === state.past; // by an undo, say
  return {
    abandon,
    move: (point) => untouched() && update({ draft: tool.drag?.(point) || null }),
    release(point, dragged) {
      const changes = untouched() && (dragged ? tool.drag?.(point) : tool.click?.());
      if (changes) edit(changes);
      else abandon();
    },
  };
}
