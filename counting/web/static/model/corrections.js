// Found dots under a person's corrections. Python's core/corrections.py has the same rules,
// and tests/cases.json binds the two.

import { distance } from "./geometry.js";

const MOST_SPARED = 8;

/** @param {number[]} sides */
const halves = (sides) => sides.map((side) => Math.max(side / 2, 1));

/** The dots of `sorted`, which is in order of x, within `reach` of an x. @param {Dot[]} sorted */
function beside(sorted, x, reach) {
  const firstFrom = (least) => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle].at[0] < least) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return sorted.slice(firstFrom(x - reach - 1), firstFrom(x + reach + 1));
}

/** The first of the items with the least `measure`, if that is at most 1. */
function closest(items, measure) {
  let [best, least] = [null, Number.POSITIVE_INFINITY];
  for (const item of items) {
    const span = measure(item);
    if (span <= 1 && span < least) [best, least] = [item, span];
  }
  return best;
}

/** Each edit gives a new list of corrections. */
export class CorrectedDots {
  /** @param {Dot[]} found @param {Correction[]} corrections @param {number[]} usualSides */
  constructor(found, corrections, usualSides, { teaches = false, least = 0 } = {}) {
    this.teaches = teaches; // whether the corrections that are made here do
    this.least = least; // a found dot that had less confidence untaught is there only by learning
    this.found = found;
    this.corrections = corrections;
    this.usualSides = usualSides;
    /** The found dot that each correction overrules. @type {Map<Correction, Dot>} */
    this.overruled = new Map();
    const taken = new Set();
    const sorted = corrections.length ? found.toSorted((a, b) => a.at[0] - b.at[0]) : found;
    const rank = (one) => Number(one.kind === "added");
    for (const correction of corrections.toSorted((a, b) => rank(a) - rank(b))) {
      const { at, reach, spared } = correction;
      const span = (dot) => distance(dot.at, at, reach);
      const isFree = (dot) =>
        !taken.has(dot) && spared.every((other) => span(dot) < distance(dot.at, other, reach));
      const dot = closest(beside(sorted, at[0], reach[0]).filter(isFree), span);
      if (!dot) continue;
      taken.add(dot);
      this.overruled.set(correction, dot);
    }
    const placed = corrections.filter(({ kind }) => kind !== "rejected");
    /** @type {Dot[]} */
    this.dots = [
      ...found.filter((dot) => !taken.has(dot)),
      ...placed.map((correction) => ({
        at: correction.to ?? correction.at,
        sides: correction.reach.map((half) => 2 * half),
        label: correction.label,
        confidence: 1,
        source: /** @type {"added" | "moved"} */ (correction.kind),
        correction,
      })),
    ];
  }

  /** The dot within `grab` of a point. @param {Point} point @param {number} grab @returns {Dot | null} */
  nearest(point, grab) {
    return closest(this.dots, (dot) => distance(dot.at, point) / grab);
  }

  /** A new object, or the same one confirmed. @param {Point} point @param {number} label @param {Dot} [insteadOf] */
  add(point, label, insteadOf) {
    const alike = this.found.filter((dot) => dot.label === label);
    const middle = (axis) => alike.map((dot) => dot.sides[axis]).sort((a, b) => a - b)[alike.length >> 1];
    const sides = insteadOf?.sides ?? (alike.length ? [middle(0), middle(1)] : this.usualSides);
    const kept = this.#without([insteadOf]).filter(
      (one) => one.kind !== "rejected" || distance(one.at, point, one.reach) > 0.5,
    );
    return [...kept, this.#mark("added", point, sides, label, insteadOf)];
  }

  /** Reject dots, or withdraw those where only the person had seen an object. @param {Dot[]} dots @returns {Correction[]} */
  remove(dots) {
    const rejected = dots.filter((dot) => !dot.correction || this.#hidesAFoundDot(dot));
    const kind = /** @type {const} */ ("rejected");
    return [
      ...this.#without(dots),
      ...rejected.map((dot) => ({ ...this.#markOf(dot), kind, to: null, teaches: this.teaches })),
    ];
  }

  /** @param {Dot} dot @param {Point} to @returns {Correction[]} */
  move(dot, to) {
    if (dot.source === "added" && !this.#hidesAFoundDot(dot)) return this.add(to, dot.label, dot);
    return [...this.#without([dot]), { ...this.#markOf(dot), kind: "moved", to }];
  }

  /** The one correction that says whether a candidate, counted or not, is an object. @param {Dot} candidate @param {boolean} isObject */
  answer(candidate, isObject) {
    return this.#mark(
      isObject ? "added" : "rejected",
      candidate.at,
      candidate.sides,
      candidate.label,
      candidate,
    );
  }

  #hidesAFoundDot({ correction = null }) {
    return this.overruled.get(correction)?.untaught >= this.least;
  }

  #without(dots) {
    const own = new Set(dots.map((dot) => dot?.correction));
    return this.corrections.filter((one) => !own.has(one));
  }

  #markOf(dot) {
    return dot.correction ?? this.#mark("rejected", dot.at, dot.sides, dot.label, dot);
  }

  /** @returns {Correction} */
  #mark(kind, at, sides, label, own) {
    const reach = halves(sides);
    const span = (dot) => distance(dot.at, at, reach);
    const near = this.dots.filter((dot) => dot !== own && span(dot) < 2).sort((a, b) => span(a) - span(b));
    return {
      kind,
      at,
      reach,
      spared: near.slice(0, MOST_SPARED).map((dot) => dot.at),
      label,
      to: null,
      teaches: this.teaches,
    };
  }
}
