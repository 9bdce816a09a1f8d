// Measurements of outlined dots, in the photo's unit, and the limits on them.

import { config } from "./config.js";
import { once } from "./memo.js";

const PIXELS = { length: 1, unit: "px" };
export const BORDER = "touches_border";

/** @param {Job} job @param {Entry} entry */
export const pixelSizeOf = (job, entry) =>
  entry.own.pixel_size ?? job.measuring.pixel_size ?? entry.facts.pixel_size ?? PIXELS;

/** Whether photos must be outlined to be counted. @param {Job} job */
export const isFiltered = ({ measuring }) =>
  measuring.exclude_edges || Object.keys(measuring.filters).length > 0;

/** A dot's row in the photo's outlines, if it has one. @param {Entry} entry @param {Dot} dot @returns {number | undefined} */
export function outlineRow({ outlines }, dot) {
  if (!outlines) return undefined;
  const rows = once(
    outlines.points,
    [],
    () => new Map(outlines.points.map((point, row) => [String(point), row])),
  );
  return rows.get(String(dot.at));
}

/** Null if it has not been measured. @param {Job} job @param {Entry} entry @param {Dot} dot @param {string} name */
export function measureOf(job, entry, dot, name) {
  const value = entry.outlines?.values[name]?.[outlineRow(entry, dot)] ?? null;
  return value === null ? null : value * pixelSizeOf(job, entry).length ** (config.shapePowers[name] ?? 0);
}

/** What is unmeasured passes. @param {Job} job @param {Entry} entry @param {Dot} dot */
export function passes(job, entry, dot) {
  const { filters, exclude_edges } = job.measuring;
  return Object.entries({ ...filters, ...(exclude_edges && { [BORDER]: [null, 0] }) }).every(
    ([name, [low, high]]) => {
      const value = measureOf(job, entry, dot, name);
      return value === null || (value >= (low ?? value) && value <= (high ?? value));
    },
  );
}

/** As Python's `per_area_in_words`. @param {number} perSquareUnit @param {string} unit */
export function perAreaInWords(perSquareUnit, unit) {
  const larger = config.areaUnits[unit] ?? unit;
  const factor = larger === unit ? 1 : (config.metres[larger] / config.metres[unit]) ** 2;
  return `${(perSquareUnit * factor).toLocaleString("en", { maximumSignificantDigits: 4 })} per ${larger}²`;
}
