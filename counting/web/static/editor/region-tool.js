// The Region tool: one region to count in, or named ones with their own counts.

import { config } from "../model/config.js";
import { withRegion, withRegions } from "../model/edits.js";
import { boundsOf, cornersOf, distance, hasArea, inside, isRectangle } from "../model/geometry.js";
import { regionOf, regionsOf } from "../model/job.js";
import { photo, state, update } from "../model/store.js";
import { onPhoto, round, shifted, spanning } from "./places.js";

const SMALLEST = 2; // a region's side, times `grab`
const WELL = 0.94; // of its place in a grid

/** @param {Point} centre @param {number} radius @returns {Polygon} */
function circle([x, y], radius) {
  const corners = config.limits.circleCorners;
  return Array.from({ length: corners }, (_, step) => {
    const turn = (2 * Math.PI * step) / corners;
    return [round(x + radius * Math.cos(turn)), round(y + radius * Math.sin(turn))];
  });
}

/** @param {Box} box @returns {Point} */
const centreOf = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

/** @param {Polygon} polygon */
export const isCircle = (polygon) => polygon.length === config.limits.circleCorners;

/** Named A1, A2 and so on. @param {Box} box @returns {Record<string, Polygon>} */
function grid([left, top, right, bottom], areWells) {
  const { rows, columns } = state.grid;
  const [across, down] = [(right - left) / columns, (bottom - top) / rows];
  const cells = Array.from({ length: rows * columns }, (_, index) => {
    const [row, column] = [Math.floor(index / columns), index % columns];
    const cell = [
      left + column * across,
      top + row * down,
      left + (column + 1) * across,
      top + (row + 1) * down,
    ];
    const polygon = areWells
      ? circle(centreOf(cell), (WELL * Math.min(across, down)) / 2)
      : cornersOf(cell.map(round));
    return [`${String.fromCharCode(65 + row)}${column + 1}`, polygon];
  });
  return Object.fromEntries(cells);
}

/** The polygons that the tool can take hold of, by name. @returns {Record<string, Polygon>} */
export function heldRegions(job, entry) {
  if (state.regionKind !== "single") return regionsOf(job, entry);
  return regionOf(job, entry) ? { "": regionOf(job, entry) } : {};
}

/** @param {Point} start @param {number} grab */
export function regionTool(start, grab) {
  const [{ corners, regionKind: kind }, polygons] = [state, heldRegions(state.job, photo())];
  const box = (from, to) => spanning(from, to, grab * SMALLEST);
  if (kind === "wells" || kind === "squares") {
    const drag = (point) =>
      box(start, point) && withRegions(state.job, photo(), grid(box(start, point), kind === "wells"));
    return { drag, click: () => update({ tip: "Drag from one corner of the plate to the opposite one." }) };
  }

  const isNear = (corner) => corner && distance(corner, start) <= grab;
  const find = (test) =>
    corners.length ? undefined : Object.keys(polygons).findLast((name) => test(polygons[name]));
  const [reshaped, moved] = [
    find((polygon) => polygon.some(isNear)),
    find((polygon) => inside(polygon, start)),
  ];
  let fresh = Object.keys(polygons).length + 1;
  while (`Region ${fresh}` in polygons) fresh++;
  const set = (polygon, name = `Region ${fresh}`) => {
    if (!polygon || !hasArea(polygon)) return null;
    if (kind === "single") return withRegion(state.job, photo(), polygon);
    const named = { ...polygons, [name]: polygon };
    return Object.keys(named).length <= config.limits.regions && withRegions(state.job, photo(), named);
  };
  const rectangle = (from, to) => box(from, to) && cornersOf(box(from, to));
  const click = () => {
    const closing = isNear(corners[0]) || isNear(corners.at(-1));
    if (corners.length >= 3 && (closing || corners.length >= config.limits.corners)) {
      update({ corners: [] });
      return set(corners);
    }
    if (!closing) update({ corners: [...corners, onPhoto(start)] });
    return null;
  };
  const reshape = (polygon, point) => {
    const [held, centre] = [polygon.findIndex(isNear), centreOf(boundsOf(polygon))];
    if (isCircle(polygon)) return circle(centre, Math.max(distance(centre, point), grab));
    return isRectangle(polygon)
      ? rectangle(polygon[(held + 2) % 4], point)
      : polygon.with(held, onPhoto(point));
  };
  const drag = (point) => {
    if (reshaped !== undefined) return set(reshape(polygons[reshaped], point), reshaped);
    if (moved !== undefined) return set(shifted(polygons[moved], start, point), moved);
    return set(kind === "circles" ? circle(start, distance(start, point)) : rectangle(start, point));
  };
  return { click, drag: corners.length ? null : drag, holds: reshaped !== undefined };
}
