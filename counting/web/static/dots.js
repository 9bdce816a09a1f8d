// Found dots and a person's corrections to them.
//
// A correction is a place, not a dot's number, so it outlives a recount: it overrules the nearest
// found dot within its reach. The reach stops short of the dots that stood around it at the time.

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** `nearest(point, reach, skipped)` over `dots`, in time that does not grow with their number. */
export function locator(dots, cell) {
  const key = (column, row) => column * 100_003 + row;
  const buckets = Map.groupBy(dots, (dot) => key(Math.floor(dot.x / cell), Math.floor(dot.y / cell)));
  return (point, reach, skipped = new Set()) => {
    const [column, row, span] = [
      Math.floor(point.x / cell),
      Math.floor(point.y / cell),
      Math.ceil(reach / cell),
    ];
    let near = dots;
    if (span < 8) {
      near = [];
      for (let across = -span; across <= span; across++) {
        for (let down = -span; down <= span; down++)
          near.push(...(buckets.get(key(column + across, row + down)) ?? []));
      }
    }
    let best = null;
    for (const dot of near) {
      if (!skipped.has(dot) && distance(dot, point) <= (best ? distance(best, point) : reach)) best = dot;
    }
    return best;
  };
}

export const objectSize = (doc) => doc.outcome?.object_size || Math.max(...doc.size) / 30;

export function regionTest(region) {
  if (!region) return () => true;
  const [path, context] = [new Path2D(`M${region.join("L")}Z`), new OffscreenCanvas(1, 1).getContext("2d")];
  return ({ x, y }) => context.isPointInPath(path, x, y, "evenodd");
}

/** The dots to show, and the tally: found + added - removed is their number. */
export function correctedDots(doc) {
  if (!doc.outcome?.candidates) return { dots: null };
  const found = doc.outcome.candidates
    .filter(([, , confidence]) => confidence >= 1 - doc.settings.sensitivity)
    .map(([x, y, confidence, label]) => ({ x, y, label, confidence, source: "found" }));
  const [nearest, overruled] = [locator(found, objectSize(doc)), new Set()];
  const overrule = (mark) => {
    const dot = nearest(mark, mark.reach, overruled);
    return dot && overruled.add(dot);
  };
  const removed = doc.removed.filter(overrule).length;
  const added = doc.added.filter(regionTest(doc.region));
  const alsoFound = added.filter(overrule).length;
  const dots = [
    ...found.filter((dot) => !overruled.has(dot)),
    ...added.map(({ x, y, label }) => ({ x, y, label, confidence: 1, source: "added" })),
  ];
  return { dots, found: found.length, added: added.length - alsoFound, removed };
}

/** Makes the changes to `doc` that add or remove dots. */
export function corrector(doc) {
  const size = objectSize(doc);
  const nearest = locator(doc.dots, size);
  const mark = ({ x, y, label }, replaced) => {
    const neighbour = nearest({ x, y }, size, new Set([replaced]));
    return { x, y, label, reach: 0.5 * (neighbour ? distance(neighbour, { x, y }) : size) };
  };
  const remove = (dots) => {
    const places = new Set(dots.filter((dot) => dot.source === "added").map(({ x, y }) => `${x},${y}`));
    return {
      added: doc.added.filter(({ x, y }) => !places.has(`${x},${y}`)),
      removed: [...doc.removed, ...dots.map((dot) => mark(dot, dot))],
    };
  };
  const add = (dot, replaced) => {
    const { added, removed } = replaced ? remove([replaced]) : doc;
    return { added: [...added, mark(dot, replaced)], removed };
  };
  return { nearest, remove, add };
}

export const totalOf = (doc) => doc.dots?.length ?? doc.outcome?.count ?? null;
export const classTotal = (doc, label) => doc.dots?.filter((dot) => dot.label === label).length;
