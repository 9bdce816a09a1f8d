// A photo's count, as in Python's core/tally.py.

import { CorrectedDots } from "./corrections.js";
import { inside } from "./geometry.js";
import { countedPhotos, methodOf, regionOf, sensitivityOf } from "./job.js";

const ROUNDING = 1e-9;
const remembered = new WeakMap();

/** `work()` once for an owner, until one of the `inputs` changes. */
function once(owner, inputs, work) {
  const last = remembered.get(owner);
  if (last?.inputs.every((input, index) => input === inputs[index])) return last.value;
  const value = work();
  remembered.set(owner, { inputs, value });
  return value;
}

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** A density's values inside a region. @param {Detection} detection @param {string} layer @param {Polygon | null} region @returns {{values: Float32Array, sum: number}} */
export function densityOf(detection, layer, region) {
  const { rows, columns, values: encoded } = detection[layer];
  return once(detection[layer], [region], () => {
    const [left, top, right, bottom] = detection.extent;
    const centre = (index) => [
      left + (((index % columns) + 0.5) * (right - left)) / columns,
      top + ((Math.floor(index / columns) + 0.5) * (bottom - top)) / rows,
    ];
    const whole = new Float32Array(bytesOf(encoded).buffer);
    const values = region ? whole.map((value, index) => (inside(region, centre(index)) ? value : 0)) : whole;
    return { values, sum: values.reduce((total, value) => total + value, 0) };
  });
}

/** @param {Detection} detection @param {number} sensitivity @returns {Dot[]} */
function foundDots({ objects }, sensitivity) {
  return once(objects, [sensitivity], () =>
    objects.confidence.flatMap((confidence, row) =>
      confidence < 1 - sensitivity - ROUNDING
        ? []
        : {
            at: [objects.x[row], objects.y[row]],
            sides: [objects.box_width[row], objects.box_height[row]],
            label: objects.label[row],
            confidence,
            source: "found",
          },
    ),
  );
}

/** @param {Entry} entry @param {Detection} [detection] */
export const objectSize = (entry, detection) => detection?.object_size || Math.max(...entry.size) / 30;

/** Without a detection, only the person's own dots. @param {Job} job @param {Entry} entry @param {Detection} [detection] */
export function correctedDots(job, entry, detection) {
  const found = detection?.objects ? foundDots(detection, sensitivityOf(job, entry)) : [];
  const side = objectSize(entry, detection);
  return new CorrectedDots(found, entry.corrections, [side, side]);
}

/**
 * `dots` is null for an estimate. Otherwise `found + added - removed` is their number.
 * @param {Job} job @param {Entry} entry @param {Detection} [detection]
 * @returns {{count: number, dots: Dot[] | null, counts: number[], found: number, added: number, removed: number} | null}
 */
export function tallyOf(job, entry, detection = entry.detections[methodOf(job, entry)]) {
  if (!detection) return null;
  const region = regionOf(job, entry);
  if (!detection.objects) {
    const count = densityOf(detection, "density", region).sum;
    return { count, dots: null, counts: [], found: count, added: 0, removed: 0 };
  }
  return once(entry, [detection, region, sensitivityOf(job, entry), job.classes.length], () => {
    const corrected = correctedDots(job, entry, detection);
    const isIn = (dot) => inside(region, dot.at);
    const [dots, found] = [corrected.dots.filter(isIn), corrected.found.filter(isIn).length];
    const isNew = ({ correction = null }) => {
      const overruled = corrected.overruled.get(correction);
      return correction && !(overruled && isIn(overruled));
    };
    const added = dots.filter(isNew).length;
    const counts = job.classes.map((_, label) => dots.filter((dot) => dot.label === label).length);
    return { count: dots.length, dots, counts, found, added, removed: found + added - dots.length };
  });
}

/** A comparison's panel as its method gave it: uncorrected, at its own sensitivity. @param {Job} job @param {Entry} entry @param {Panel} panel */
export const panelTally = (job, entry, panel) =>
  panel.detection &&
  once(panel, [regionOf(job, entry)], () =>
    tallyOf(
      { ...job, settings: panel.settings },
      { ...entry, corrections: [], own: { ...entry.own, sensitivity: null } },
      panel.detection,
    ),
  );

/** The total of the photos that have a count, and how many those are. @param {Job} job */
export function totalOf(job) {
  const photos = countedPhotos(job);
  const tallies = photos.map((entry) => tallyOf(job, entry)).filter(Boolean);
  const count = tallies.reduce((sum, tally) => sum + tally.count, 0);
  return { count, counted: tallies.length, photos: photos.length, tallies };
}
