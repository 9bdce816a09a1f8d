// The tools that correct dots and their outlines.

import { dotMethod } from "../model/config.js";
import { clamp, distance, hasArea, inside } from "../model/geometry.js";
import { canCount, coverOf } from "../model/job.js";
import { outlineRow } from "../model/measures.js";
import { photo, state, update } from "../model/store.js";
import { correctedDots } from "../model/tally.js";
import { changed, onPhoto } from "./places.js";

export const ERASER = 1.75; // its radius, times `grab`

/** During a recount, the dots from before it. @param {Entry} entry */
export const shownDetection = (entry) =>
  entry.detections[dotMethod()] ??
  (canCount(state.job, entry, dotMethod()) ? state.outdated.get(entry.id) : undefined);

/** A tool that is given the photo's dots first, and does nothing until it can have some. */
const withDots = (tool) => (start, grab) => {
  if (canCount(state.job, photo(), dotMethod()) || shownDetection(photo()))
    return tool(correctedDots(state.job, photo(), shownDetection(photo()), state.learning), start, grab);
  update({ tip: "Draw a box first, and then fix the dots that it finds." });
  return {};
};

const isCounted = (point) => coverOf(state.job, photo())(point);

export const dotTool = withDots((dots, start, grab) => {
  const near = dots.nearest(start, grab);
  const dot = near && isCounted(near.at) ? near : null;
  const put = (point) =>
    isCounted(point) &&
    distance(point, onPhoto(point)) < grab &&
    changed({ corrections: dot ? dots.move(dot, onPhoto(point)) : dots.add(onPhoto(point), state.label) });
  return {
    click: () => (dot ? changed({ corrections: dots.remove([dot]) }) : put(start)),
    drag: put,
    holds: Boolean(dot),
  };
});

export const classTool = withDots((dots, start, grab) => ({
  click() {
    const dot = dots.nearest(start, 2 * grab);
    const label = dot?.label === state.label ? (dot.label + 1) % state.job.classes.length : state.label;
    return dot && changed({ corrections: dots.add(dot.correction?.at ?? dot.at, label, dot) });
  },
}));

export const eraser = withDots((dots, start, grab) => {
  const [swept, radius] = [new Set(), grab * ERASER];
  let last = start;
  const drag = (point) => {
    const [across, down] = [point[0] - last[0], point[1] - last[1]];
    for (const dot of dots.dots) {
      const along =
        ((dot.at[0] - last[0]) * across + (dot.at[1] - last[1]) * down) / (across ** 2 + down ** 2 || 1);
      const foot = [last[0] + clamp(along, 0, 1) * across, last[1] + clamp(along, 0, 1) * down];
      if (distance(dot.at, foot) <= radius && isCounted(dot.at)) swept.add(dot);
    }
    last = point;
    return swept.size > 0 && changed({ corrections: dots.remove([...swept]) });
  };
  return { drag, click: () => drag(start), holds: Boolean(dots.nearest(start, radius)) };
});

/** @param {Entry} entry @param {Dot} dot @returns {Polygon | null} */
export function outlineOf(entry, dot) {
  const flat = entry.outlines?.polygons[outlineRow(entry, dot)];
  return flat
    ? Array.from({ length: flat.length / 2 }, (_, corner) => flat.slice(2 * corner, 2 * corner + 2))
    : null;
}

export const outlineTool = withDots((dots, start, grab) => {
  const [path, entry] = [[onPhoto(start)], photo()];
  const isAbout = (dot) => (word) => distance(word.at, dot.at, dot.sides) <= 0.25;
  const saying = (dot, ...words) =>
    changed({ redrawn: [...entry.redrawn.filter((word) => !isAbout(dot)(word)), ...words] });
  const click = () => {
    const holds = (one) => outlineOf(entry, one) && inside(outlineOf(entry, one), start);
    const dot = dots.nearest(start, grab) ?? dots.dots.find(holds);
    return (
      dot && (entry.redrawn.some(isAbout(dot)) ? saying(dot) : saying(dot, { at: dot.at, polygon: null }))
    );
  };
  const drag = (point) => {
    if (distance(path.at(-1), point) > grab / 3 && path.length < 1000) path.push(onPhoto(point));
    const within = path.length >= 3 && hasArea(path) ? dots.dots.filter((dot) => inside(path, dot.at)) : [];
    update({ trail: [...path], tip: within.length === 1 ? "" : "Draw all the way around one dot." });
    return within.length === 1 && saying(within[0], { at: within[0].at, polygon: [...path] });
  };
  return { click, drag, holds: true };
});

/** The line is kept for the Measure section, which asks for its length. @param {Point} start */
export const scaleTool = (start) => ({
  drag: (point) => update({ scaleLine: [onPhoto(start), onPhoto(point)] }),
  holds: true,
});
