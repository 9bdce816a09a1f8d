// Which results a change to a job leaves standing.

import { config, dotMethod, usedSettings } from "./config.js";
import { entryOf, hasBoxes, lenderOf, regionOf } from "./job.js";

/** All that the shown picture depends on, as text. @param {Job} job @param {Entry} entry */
export function pictureKey(job, entry) {
  const lender = lenderOf(job, entry);
  const lent = lender && (lender.facts.brightness || lender.reading.channel);
  return JSON.stringify([
    entry.file,
    entry.reading,
    lent && [lender.reading.channel, lender.facts.brightness],
  ]);
}

/** All that a method's detection depends on but the region, as text. @param {Job} job @param {Entry} entry @param {string} method */
export function question(job, entry, method) {
  const { needsBoxes, tellsKindsApart } = config.methods[method];
  const settings = usedSettings({ ...job.settings, method }).filter(([name]) => name !== "sensitivity");
  const lender = tellsKindsApart && lenderOf(job, entry);
  const first = Math.min(...entry.boxes.map(({ label }) => label ?? Number.POSITIVE_INFINITY));
  const boxes = tellsKindsApart
    ? entry.boxes
    : entry.boxes.filter(({ label }) => needsBoxes && label === first).map(({ box }) => box);
  const lent = lender && [lender.id, lender.reading, lender.boxes];
  return JSON.stringify([method, settings, pictureKey(job, entry), boxes, lent]);
}

/** @param {Job} job @param {Entry} entry */
const comparisonQuestion = (job, entry) =>
  JSON.stringify([question(job, entry, dotMethod()), regionOf(job, entry)]);

/** Whether a detection looked at all of a region. @param {Detection} detection @param {Polygon | null} region */
const covers = (detection, region) => !detection.region || String(detection.region) === String(region);

/** The detections of `old` in `before` that still answer for `entry` in `job`. */
function standing(before, old, job, entry, detections) {
  const untouched = entry.checked && old.boxes === entry.boxes && old.reading === entry.reading;
  return Object.entries(detections).filter(
    ([method, detection]) =>
      covers(detection, regionOf(job, entry)) &&
      ((untouched && method === dotMethod()) ||
        question(before, old, method) === question(job, entry, method)),
  );
}

/** `after`, with a lender, and without the results that the change from `before` outdates. @param {Job} before @param {Job} after @returns {Job} */
export function revised(before, after) {
  const lends = (entry) => entry && hasBoxes(entry);
  const lender = lends(entryOf(after, after.lender)) ? after.lender : (after.photos.find(lends)?.id ?? null);
  const job = { ...after, lender };
  const olds = new Map(before.photos.map((entry) => [entry.id, entry]));
  const photos = job.photos.map((entry) => {
    const old = olds.get(entry.id);
    if (!old) return entry;
    const kept = standing(before, old, job, entry, entry.detections);
    const compared = comparisonQuestion(before, old) === comparisonQuestion(job, entry);
    if (compared && kept.length === Object.keys(entry.detections).length) return entry;
    const detections = Object.fromEntries(kept);
    const checked = entry.checked && dotMethod() in detections;
    return { ...entry, detections, checked, panels: compared ? entry.panels : [] };
  });
  return { ...job, photos };
}

/** An earlier or later job, with what has been read and counted since wherever that still holds. @param {Job} present @param {Job} target @returns {Job} */
export function caughtUp(present, target) {
  const known = new Map(present.photos.map((entry) => [entry.id, entry]));
  const photos = target.photos.map((entry) => {
    const now = known.get(entry.id);
    if (!now || now === entry) return entry;
    const carried = standing(present, now, target, { ...entry, checked: false }, now.detections);
    const read = entry.size ? {} : { size: now.size, facts: now.facts };
    const compared = comparisonQuestion(present, now) === comparisonQuestion(target, entry);
    return {
      ...entry,
      ...read,
      ...(compared && { panels: now.panels, true_count: now.true_count }),
      detections: { ...Object.fromEntries(carried), ...entry.detections },
    };
  });
  return { ...target, photos };
}
