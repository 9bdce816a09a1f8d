// Changes to a job that reach beyond one field. Each gives a new job.

import { hasOwnSettings, newEntry, regionOf, regionsOf, sensitivityOf, withEntry } from "./job.js";

/** For the photo if it has settings of its own, and otherwise for all. @param {Job} job @param {Entry} entry @param {Polygon | null} region @returns {Job} */
export const withRegion = (job, entry, region) =>
  hasOwnSettings(entry)
    ? withEntry(job, entry.id, { own: { ...entry.own, region: region ?? "whole" } })
    : { ...job, region };

/** Likewise. @param {Job} job @param {Entry} entry @param {Record<string, Polygon>} regions @returns {Job} */
export const withRegions = (job, entry, regions) =>
  hasOwnSettings(entry) ? withEntry(job, entry.id, { own: { ...entry.own, regions } }) : { ...job, regions };

/** @param {Job} job @param {Partial<Job["measuring"]>} changes @returns {Job} */
export const withMeasuring = (job, changes) => ({ ...job, measuring: { ...job.measuring, ...changes } });

/** Either limit may be null. @param {Job} job @param {string} name @param {number[]} limits */
export function withFilter(job, name, limits) {
  const filters = Object.entries({ ...job.measuring.filters, [name]: limits });
  return withMeasuring(job, {
    filters: Object.fromEntries(filters.filter(([, ends]) => ends.some((end) => end !== null))),
  });
}

/** Likewise. @param {Job} job @param {Entry} entry @param {number} sensitivity @returns {Job} */
export const withSensitivity = (job, entry, sensitivity) =>
  hasOwnSettings(entry)
    ? withEntry(job, entry.id, { own: { ...entry.own, sensitivity } })
    : { ...job, settings: { ...job.settings, sensitivity } };

/** @param {Job} job @param {Entry} entry @param {boolean} own */
export const withOwnSettings = (job, entry, own) =>
  withEntry(job, entry.id, {
    own: own
      ? {
          ...entry.own,
          region: regionOf(job, entry) ?? "whole",
          regions: regionsOf(job, entry),
          sensitivity: sensitivityOf(job, entry),
        }
      : { ...entry.own, region: null, regions: null, sensitivity: null },
  });

/** With `labels[n]` in place of each label n. What has no new label goes. @param {Entry} entry @param {(number | undefined)[]} labels @returns {Entry} */
export function relabelled(entry, labels) {
  const stays = ({ label }) => label === null || labels[label] !== undefined;
  const renamed = (one) => (one.label === null ? one : { ...one, label: labels[one.label] ?? 0 });
  const detections = Object.entries(entry.detections).map(([method, detection]) => {
    // A candidate of a class that has gone keeps its row, with a confidence that nothing counts.
    const columns = ({ label, confidence }) => ({
      label: label.map((old) => labels[old] ?? 0),
      confidence: confidence.map((value, row) => (labels[label[row]] === undefined ? -1 : value)),
    });
    const [objects, taught] = [detection.objects, detection.taught].map(
      (one) => one && { ...one, ...columns(/** @type {any} */ (one)) },
    );
    return [method, { ...detection, objects, taught }];
  });
  return {
    ...entry,
    boxes: entry.boxes.length ? entry.boxes.filter(stays).map(renamed) : entry.boxes,
    corrections: entry.corrections.filter((one) => one.kind === "rejected" || stays(one)).map(renamed),
    detections: Object.fromEntries(detections),
  };
}

/** @param {Job} job @param {number} label @returns {Job} */
export function withoutClass(job, label) {
  const labels = job.classes.map((_, old) => (old === label ? undefined : old - Number(old > label)));
  const photos = job.photos.map((entry) => relabelled(entry, labels));
  return { ...job, classes: job.classes.toSpliced(label, 1), lesson: null, photos };
}

/** With photos added under names that differ from all others. @param {Job} job @param {Entry[]} entries @returns {Job} */
export function withPhotos(job, entries) {
  const names = new Set(job.photos.map((entry) => entry.name));
  const added = entries.map((entry) => {
    let { name } = entry;
    for (let copy = 2; names.has(name); copy++) name = `${copy}/${entry.name}`;
    names.add(name);
    return { ...entry, name };
  });
  return { ...job, photos: [...job.photos, ...added] };
}

/** A photo whose boxes the others use stays for them, outside the total. @param {Job} job @param {Entry} entry @returns {Job} */
export const withoutPhoto = (job, entry) =>
  job.lender === entry.id && !entry.only_lends
    ? withEntry(job, entry.id, { only_lends: true })
    : { ...job, photos: job.photos.filter((other) => other !== entry) };

/** With each frame of a photo's file as a photo of its own. @param {Job} job @param {Entry} entry @returns {Job} */
export function withFrames(job, entry) {
  const { frames, frame_kind: kind } = entry.facts;
  const shown = entry.reading.frame ?? (kind === "slice" ? "max" : 1);
  const each = Array.from({ length: frames }, (_, index) => {
    const [frame, name] = [index + 1, `${entry.name}, ${kind} ${index + 1}`];
    const base = frame === shown ? entry : newEntry(name, entry.file);
    return { ...base, name, reading: frame === shown ? entry.reading : { ...entry.reading, frame } };
  });
  const projection = shown === "max" ? [{ ...entry, only_lends: true }] : [];
  return { ...job, photos: job.photos.flatMap((one) => (one === entry ? [...projection, ...each] : one)) };
}
