// A photo's count, as in Python's core/tally.py.

import { config } from "./config.js";
import { CorrectedDots } from "./corrections.js";
import { inside } from "./geometry.js";
import { countedPhotos, coverOf, methodOf, sensitivityOf } from "./job.js";
import { isFiltered, passes, pixelSizeOf } from "./measures.js";
import { once } from "./memo.js";

const ROUNDING = 1e-9;
const AREA_SAMPLES = 200; // each way

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** @param {Detection} detection @param {number} index @returns {Point} */
function cellCentre({ extent: [left, top, right, bottom], density: { rows, columns } }, index) {
  return [
    left + (((index % columns) + 0.5) * (right - left)) / columns,
    top + ((Math.floor(index / columns) + 0.5) * (bottom - top)) / rows,
  ];
}

/** A density's values where they are counted. @param {Detection} detection @param {string} layer @param {Cover} covers @returns {{values: Float32Array, sum: number}} */
export function densityOf(detection, layer, covers) {
  return once(detection[layer], [covers], () => {
    const whole = new Float32Array(bytesOf(detection[layer].values).buffer);
    const values = whole.map((value, index) => (value && covers(cellCentre(detection, index)) ? value : 0));
    return { values, sum: values.reduce((total, value) => total + value, 0) };
  });
}

/** Every candidate, as learning has left it. @param {Detection} detection @returns {Dot[]} */
export function candidatesOf({ objects, taught }) {
  return once(objects, [taught?.confidence], () =>
    objects.confidence.map((untaught, row) => ({
      row,
      at: [objects.x[row], objects.y[row]],
      sides: [objects.box_width[row], objects.box_height[row]],
      label: (taught ?? objects).label[row],
      confidence: (taught ?? objects).confidence[row],
      untaught,
      source: "found",
    })),
  );
}

/** @param {Job} job @param {Entry} entry */
const leastConfidence = (job, entry) => 1 - sensitivityOf(job, entry) - ROUNDING;

/** @param {Entry} entry @param {Detection} [detection] */
export const objectSize = (entry, detection) => detection?.object_size || Math.max(...entry.size) / 30;

/** Without a detection, only the person's own dots. @param {Job} job @param {Entry} entry @param {Detection} [detection] */
export function correctedDots(job, entry, detection, teaches = false) {
  const [least, side] = [leastConfidence(job, entry), objectSize(entry, detection)];
  const found = detection?.objects ? candidatesOf(detection).filter((dot) => dot.confidence >= least) : [];
  return new CorrectedDots(found, entry.corrections, [side, side], { teaches, least });
}

/** As Python's `reliability_of`. @param {Job} job @param {Entry} entry @param {Detection} detection @param {number} count */
function reliabilityOf(job, entry, detection, count) {
  if (entry.checked) return "high";
  const [candidates, covers, line] = [
    candidatesOf(detection),
    coverOf(job, entry),
    leastConfidence(job, entry),
  ];
  const settled = new Set(new CorrectedDots(candidates, entry.corrections, [1, 1]).overruled.values());
  const doubtIn = (dot) =>
    settled.has(dot) || !covers(dot.at) ? 0 : 1 - Math.abs(dot.confidence - line) / config.doubt.width;
  const doubt =
    candidates.reduce((sum, dot) => sum + Math.max(0, doubtIn(dot)), config.doubt.unseen) /
    Math.max(count, config.doubt.fewest);
  return Object.keys(config.doubt.most).find((name) => doubt <= config.doubt.most[name]) ?? "low";
}

/** @param {Job} job @param {Entry} entry @param {Detection} detection @returns {Tally} */
function dotTally(job, entry, detection) {
  const [corrected, covers, least] = [
    correctedDots(job, entry, detection),
    coverOf(job, entry),
    leastConfidence(job, entry),
  ];
  const unfiltered = corrected.dots.filter((dot) => covers(dot.at));
  const dots = isFiltered(job) ? unfiltered.filter((dot) => passes(job, entry, dot)) : unfiltered;
  const wasFound = (dot) => Boolean(dot) && dot.untaught >= least && covers(dot.at);
  const found = candidatesOf(detection).filter(wasFound).length;
  const added = unfiltered.filter((dot) => !wasFound(corrected.overruled.get(dot.correction) ?? dot)).length;
  return {
    count: dots.length,
    dots,
    unfiltered,
    counts: job.classes.map((_, label) => dots.filter((dot) => dot.label === label).length),
    found,
    added,
    removed: found + added - unfiltered.length,
    reliability: reliabilityOf(job, entry, detection, unfiltered.length),
  };
}

/** Null without a detection. @param {Job} job @param {Entry} entry @param {Detection} [detection] @returns {Tally | null} */
export function tallyOf(job, entry, detection = entry.detections[methodOf(job, entry)]) {
  if (!detection) return null;
  const covers = coverOf(job, entry);
  if (!detection.objects) {
    const count = densityOf(detection, "density", covers).sum;
    return {
      count,
      dots: null,
      unfiltered: null,
      counts: [],
      found: count,
      added: 0,
      removed: 0,
      reliability: "low",
    };
  }
  const inputs = [detection, covers, sensitivityOf(job, entry), job.classes.length, job.measuring];
  return once(entry, inputs, () => dotTally(job, entry, detection));
}

/** The count inside one polygon. @param {Job} job @param {Entry} entry @param {Detection} detection @param {Polygon} polygon */
export function countIn(job, entry, detection, polygon) {
  const { dots } = tallyOf(job, entry, detection);
  if (dots) return dots.filter((dot) => inside(polygon, dot.at)).length;
  const { values } = densityOf(detection, "density", coverOf(job, entry));
  return values.reduce(
    (sum, value, index) => (value && inside(polygon, cellCentre(detection, index)) ? sum + value : sum),
    0,
  );
}

/** Of the counted part of a photo, in square units. It is sampled, so exports give it more exactly. @param {Job} job @param {Entry} entry */
export function countedArea(job, entry) {
  const [covers, [width, height]] = [coverOf(job, entry), entry.size];
  const share = once(covers, [width, height], () => {
    const grid = { extent: [0, 0, width, height], density: { rows: AREA_SAMPLES, columns: AREA_SAMPLES } };
    const samples = Array.from({ length: AREA_SAMPLES ** 2 }, (_, index) =>
      cellCentre(/** @type {any} */ (grid), index),
    );
    return samples.filter(covers).length / samples.length;
  });
  return share * width * height * pixelSizeOf(job, entry).length ** 2;
}

/** A comparison's panel as its method gave it: uncorrected, at its own sensitivity. @param {Job} job @param {Entry} entry @param {Panel} panel @returns {Tally | null} */
export const panelTally = (job, entry, panel) =>
  panel.detection &&
  once(panel, [coverOf(job, entry)], () =>
    tallyOf(
      { ...job, settings: panel.settings },
      { ...entry, corrections: [], outlines: null, own: { ...entry.own, sensitivity: null } },
      panel.detection,
    ),
  );

/** The total of the photos that have a count, and how many those are. @param {Job} job */
export function totalOf(job) {
  const photos = countedPhotos(job);
  const tallies = photos.map((entry) => tallyOf(job, entry)).filter(Boolean);
  const count = tallies.reduce((sum, tally) => sum + tally.count, 0);
  return { count, counted: tallies.length, photos: photos.length };
}
