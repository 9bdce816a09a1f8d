// What each tool does. A tool takes the pressed point and `grab`, a fingertip's reach in photo pixels.
// It gives { drag(point), click() }, which return the changed job or nothing, and whether it `holds`
// something that was there.

import { config, dotMethod } from "../model/config.js";
import { withRegion } from "../model/edits.js";
import { boundsOf, clamp, cornersOf, distance, hasArea, inside, isRectangle } from "../model/geometry.js";
import { canCount, regionOf, withEntry } from "../model/job.js";
import { edit, editPhoto, photo, state, update } from "../model/store.js";
import { correctedDots } from "../model/tally.js";

export const ERASER = 1.75; // its radius, times `grab`
const THINNEST_BOX = 0.7; // likewise
const SMALLEST_REGION = 2;

const round = (value) => Math.round(value * 10) / 10;
const onPhoto = (point) => point.map((value, axis) => round(clamp(value, 0, photo().size[axis])));
const changed = (changes) => withEntry(state.job, state.current, changes);

/** The box between two points, unless it is too thin to be meant. */
function spanning(first, second, least) {
  const box = boundsOf([onPhoto(first), onPhoto(second)]);
  const isWide = Math.min(box[2] - box[0], box[3] - box[1]) >= Math.max(least, 1);
  update({ tip: isWide ? "" : "That is too small. Zoom in to mark small things." });
  return isWide ? box : null;
}

/** Points moved as the pointer did, but no further than the photo's edge. */
function shifted(points, from, to) {
  const bounds = boundsOf(points);
  const offsets = [0, 1].map((axis) =>
    clamp(
      to[axis] - from[axis],
      Math.min(0, -bounds[axis]),
      Math.max(0, photo().size[axis] - bounds[axis + 2]),
    ),
  );
  return points.map((point) => point.map((value, axis) => round(value + offsets[axis])));
}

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

/** During a recount, the dots from before it. @param {Entry} entry */
export const shownDetection = (entry) =>
  entry.detections[dotMethod()] ??
  (canCount(state.job, entry, dotMethod()) ? state.outdated.get(entry.id) : undefined);

function dotsNow() {
  if (canCount(state.job, photo(), dotMethod()) || shownDetection(photo()))
    return correctedDots(state.job, photo(), shownDetection(photo()));
  update({ tip: "Draw a box first, and then fix the dots that it finds." });
  return null;
}

function dotTool(start, grab) {
  const dots = dotsNow();
  if (!dots) return {};
  const isAllowed = (point) =>
    inside(regionOf(state.job, photo()), point) && distance(point, onPhoto(point)) < grab;
  const near = dots.nearest(start, grab);
  const dot = near && isAllowed(near.at) ? near : null;
  const put = (point) =>
    isAllowed(point) &&
    changed({ corrections: dot ? dots.move(dot, onPhoto(point)) : dots.add(onPhoto(point), state.label) });
  return {
    click: () => (dot ? changed({ corrections: dots.remove([dot]) }) : put(start)),
    drag: put,
    holds: Boolean(dot),
  };
}

function eraser(start, grab) {
  const dots = dotsNow();
  if (!dots) return {};
  const [swept, radius, region] = [new Set(), grab * ERASER, regionOf(state.job, photo())];
  let last = start;
  const drag = (point) => {
    const [across, down] = [point[0] - last[0], point[1] - last[1]];
    for (const dot of dots.dots) {
      const along =
        ((dot.at[0] - last[0]) * across + (dot.at[1] - last[1]) * down) / (across ** 2 + down ** 2 || 1);
      const foot = [last[0] + clamp(along, 0, 1) * across, last[1] + clamp(along, 0, 1) * down];
      if (distance(dot.at, foot) <= radius && inside(region, dot.at)) swept.add(dot);
    }
    last = point;
    return swept.size > 0 && changed({ corrections: dots.remove([...swept]) });
  };
  return { drag, click: () => drag(start), holds: Boolean(dots.nearest(start, radius)) };
}

function regionTool(start, grab) {
  const [{ corners }, region] = [state, regionOf(state.job, photo())];
  const isNear = (corner) => corner && distance(corner, start) <= grab;
  const held = corners.length ? -1 : (region?.findIndex(isNear) ?? -1);
  const moving = !corners.length && region && held < 0 && inside(region, start);
  const set = (polygon) => polygon && hasArea(polygon) && withRegion(state.job, photo(), polygon);
  const rectangle = (from, to) => {
    const box = spanning(from, to, grab * SMALLEST_REGION);
    return box && cornersOf(box);
  };
  const click = () => {
    const closing = isNear(corners[0]) || isNear(corners.at(-1));
    if (corners.length >= 3 && (closing || corners.length >= config.limits.corners)) {
      update({ corners: [] });
      return set(corners);
    }
    if (!closing) update({ corners: [...corners, onPhoto(start)] });
    return null;
  };
  const drag = (point) => {
    if (moving) return set(shifted(region, start, point));
    if (held < 0) return set(rectangle(start, point));
    return set(
      isRectangle(region) ? rectangle(region[(held + 2) % 4], point) : region.with(held, onPhoto(point)),
    );
  };
  return { click, drag: corners.length ? null : drag, holds: held >= 0 };
}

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
  const abandon = () => update({ draft: null });
  const { edits, current } = state;
  const untouched = () => edits === state.edits && current === state.current; // by an undo, say
  return {
    abandon,
    holds: tool.holds,
    move: (point) => untouched() && update({ draft: tool.drag?.(point) || null }),
    release(point, dragged) {
      const job = untouched() && (dragged && tool.drag ? tool.drag(point) : tool.click?.());
      if (job) edit(job);
      else abandon();
    },
  };
}
