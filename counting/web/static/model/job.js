// A job's rules, as in Python's core/record.py. A job is replaced, never changed in place.

import { config, dotMethod, newId } from "./config.js";
import { boundsOf, inside } from "./geometry.js";

const WHOLE = {};
const covers = new WeakMap();

/** @param {string} name @param {string} file @returns {Entry} */
export const newEntry = (name, file) => ({ ...config.blankJob.photos[0], id: newId(), file, name });

/** @param {string} name @param {Entry[]} photos @returns {Job} */
export const newJob = (name, photos) => ({ ...config.blankJob, name, photos });

/** @param {Entry} entry */
export const hasBoxes = (entry) => entry.boxes.some(({ label }) => label !== null);

/** @param {Job} job @param {string} id */
export const entryOf = (job, id) => job.photos.find((entry) => entry.id === id);

/** @param {Job} job */
export const countedPhotos = (job) => job.photos.filter((entry) => !entry.only_lends);

/** @param {Job} job */
export const isMany = (job) => job.photos.length > 2 || countedPhotos(job).length > 1;

/** The photo whose boxes this one borrows. @param {Job} job @param {Entry} entry */
export function lenderOf(job, entry) {
  const lender = hasBoxes(entry) ? null : entryOf(job, job.lender);
  return lender && hasBoxes(lender) ? lender : null;
}

/** @param {Job} job @param {Entry} entry */
export const regionOf = (job, { own }) => (own.region === "whole" ? null : (own.region ?? job.region));

/** @param {Job} job @param {Entry} entry */
export const sensitivityOf = (job, { own }) => own.sensitivity ?? job.settings.sensitivity;

/** The named ones. @param {Job} job @param {Entry} entry */
export const regionsOf = (job, { own }) => own.regions ?? job.regions;

/** The same function for as long as the photo's regions are the same. @param {Job} job @param {Entry} entry @returns {Cover} */
export function coverOf(job, entry) {
  const [region, regions] = [regionOf(job, entry), regionsOf(job, entry)];
  const known = covers.get(regions) ?? covers.set(regions, new WeakMap()).get(regions);
  if (!known.has(region ?? WHOLE)) {
    const named = Object.values(regions).map((polygon) => ({ polygon, bounds: boundsOf(polygon) }));
    const holds = (point, { polygon, bounds }) =>
      point.every((value, axis) => value >= bounds[axis] && value <= bounds[axis + 2]) &&
      inside(polygon, point);
    known.set(
      region ?? WHOLE,
      (point) => inside(region, point) && (!named.length || named.some((one) => holds(point, one))),
    );
  }
  return known.get(region ?? WHOLE);
}

/** @param {Entry} entry */
export const hasOwnSettings = ({ own }) => own.region !== null || own.sensitivity !== null;

/** Whose count stands for a photo in tables and exports. @param {Job} job @param {Entry} entry */
export function methodOf(job, entry) {
  const settled = entry.corrections.length || entry.checked || isMany(job);
  return settled && entry.detections[dotMethod()] ? dotMethod() : job.settings.method;
}

/** Whether a method has what it needs to count a photo. @param {Job} job @param {Entry} entry @param {string} method */
export function canCount(job, entry, method) {
  const { needsBoxes, tellsKindsApart } = config.methods[method];
  return !needsBoxes || hasBoxes(entry) || (tellsKindsApart && Boolean(lenderOf(job, entry)));
}

/** @param {Job} job @param {string} id @param {Partial<Entry>} changes @returns {Job} */
export const withEntry = (job, id, changes) => ({
  ...job,
  photos: job.photos.map((entry) => (entry.id === id ? { ...entry, ...changes } : entry)),
});

/** A job of one photo, with all that is needed to count it again. @param {Job} job @param {Entry} entry @returns {Job} */
export function narrowedTo(job, entry) {
  const lender = lenderOf(job, entry);
  const lent = lender
    ? [{ ...lender, only_lends: true, detections: {}, panels: [], corrections: [], outlines: null }]
    : [];
  return {
    ...job,
    name: entry.name,
    settings: { ...job.settings, method: methodOf(job, entry) },
    lender: (lender ?? entry).id,
    photos: [{ ...entry, only_lends: false }, ...lent],
  };
}
