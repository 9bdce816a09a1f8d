// What the tools share.

import { boundsOf, clamp } from "../model/geometry.js";
import { withEntry } from "../model/job.js";
import { photo, state, update } from "../model/store.js";

/** @param {number} value */
export const round = (value) => Math.round(value * 10) / 10;

/** @param {Point} point */
export const onPhoto = (point) => point.map((value, axis) => round(clamp(value, 0, photo().size[axis])));

/** The job with the shown photo changed. @param {Partial<Entry>} changes */
export const changed = (changes) => withEntry(state.job, state.current, changes);

/** The box between two points, unless it is too thin to be meant. @param {Point} first @param {Point} second @param {number} least */
export function spanning(first, second, least) {
  const box = boundsOf([onPhoto(first), onPhoto(second)]);
  const isWide = Math.min(box[2] - box[0], box[3] - box[1]) >= Math.max(least, 1);
  update({ tip: isWide ? "" : "That is too small. Zoom in to mark small things." });
  return isWide ? box : null;
}

/** Points moved as the pointer did, but no further than the photo's edge. @param {Point[]} points @param {Point} from @param {Point} to */
export function shifted(points, from, to) {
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
