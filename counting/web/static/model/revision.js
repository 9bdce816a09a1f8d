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

/** With its dots marked for learning again. Until then they stay as they are. @param {Entry} entry @returns {Entry} */
export function toRelearn(entry) {
  const detection = entry.detections[dotMethod()];
  if (!detection?.looks) return entry;
  const { confidence, label } = detection.taught ?? detection.objects;
  const taught = { confidence, label, outdated: true };
  return { ...entry, detections: { ...entry.detections, [dotMethod()]: { ...detection, taught } } };
}

/** Whether a photo learns the same in both. A checked one ignores a new lesson. @param {Job} before @param {Entry} old @param {Job} job @param {Entry} entry */
export function learnsTheSame(before, old, job, entry) {
  const [was, is] = [old, entry].map(({ corrections }) =>
    corrections.filter((one) => one.teaches && one.kind !== "moved"),
  );
  const isSame = was.length === is.length && was.every((one, index) => one === is[index]);
  return isSame && (entry.checked || before.lesson === job.lesson);
}

/** @param {Job} before @param {Entry} old @param {Job} job @param {Entry} entry @returns {Entry} */
function revisedEntry(before, old, job, entry) {
  let next = learnsTheSame(before, old, job, entry) ? entry : toRelearn(entry);
  if (entry.outlines && old.reading !== entry.reading) next = { ...next, outlines: null };
  else if (entry.outlines && old.redrawn !== entry.redrawn)
    next = { ...next, outlines: { ...entry.outlines, outdated: true } };
  const kept = standing(before, old, job, entry, next.detections);
  const compared = comparisonQuestion(before, old) === comparisonQuestion(job, entry);
  if (compared && kept.length === Object.keys(entry.detections).length) return next;
  const detections = Object.fromEntries(kept);
  // Only what lay in its region was checked.
  const sameRegion = !regionOf(before, old) || String(regionOf(before, old)) === String(regionOf(job, entry));
  const checked = entry.checked && dotMethod() in detections && sameRegion;
  const revisedOne = { ...next, detections, checked, panels: compared ? entry.panels : [] };
  return entry.checked && !checked && job.lesson ? toRelearn(revisedOne) : revisedOne;
}

/** `after`, with a lender, and without the results that the change from `before` outdates. @param {Job} before @param {Job} after @returns {Job} */
export function revised(before, after) {
  const lends = (entry) => entry && hasBoxes(entry);
  const lender = lends(entryOf(after, after.lender)) ? after.lender : (after.photos.find(lends)?.id ?? null);
  const job = { ...after, lender };
  const olds = new Map(before.photos.map((entry) => [entry.id, entry]));
  const photos = job.photos.map((entry) =>
    olds.has(entry.id) ? revisedEntry(before, olds.get(entry.id), job, entry) : entry,
  );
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
    const caught = {
      ...entry,
      ...read,
      ...(compared && { panels: now.panels, true_count: now.true_count }),
      detections: { ...Object.fromEntries(carried), ...entry.detections },
    };
    const isCarried = !entry.detections[dotMethod()];
    return isCarried && !learnsTheSame(present, now, target, entry) ? toRelearn(caught) : caught;
  });
  return { ...target, photos };
}
