// Run by test_model.py, which supplies Python's config.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { env } from "node:process";
import { test } from "node:test";
import { config, titleOf } from "../../../counting/web/static/model/config.js";
import { withoutClass, withRegion, withSensitivity } from "../../../counting/web/static/model/edits.js";
import { cornersOf } from "../../../counting/web/static/model/geometry.js";
import { methodOf, newEntry, newJob, withEntry } from "../../../counting/web/static/model/job.js";
import { caughtUp, revised } from "../../../counting/web/static/model/revision.js";
import { correctedDots, tallyOf } from "../../../counting/web/static/model/tally.js";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
Object.assign(config, read(env.COUNTING_CONFIG));
const cases = read(new URL("../../cases.json", import.meta.url));

function dotted(rows) {
  const column = (index, usual) => rows.map((row) => row[index] ?? usual);
  const [x, y, confidence, box_width, box_height, label] = [0, 0, 1, 20, 20, 0].map((usual, index) =>
    column(index, usual),
  );
  return { objects: { x, y, confidence, box_width, box_height, label }, region: null };
}

const entryWith = (fields) => ({ ...newEntry("photo", "a"), size: [100, 100], ...fields });

function jobOf(photos, { method = "refined", sensitivity = 0.5, region = null } = {}) {
  const job = newJob("job", photos);
  return { ...job, region, lender: photos[0].id, settings: { ...job.settings, method, sensitivity } };
}

for (const one of cases.tallies) {
  test(one.name, () => {
    let entry = entryWith({ detections: { refined: dotted(one.found) } });
    for (const [action, place, to] of one.steps ?? []) {
      const dots = correctedDots(jobOf([entry], one), entry, entry.detections.refined);
      const changes = {
        recount: () => ({ detections: { refined: dotted(place) } }),
        add: () => ({ corrections: dots.add(place, 0) }),
        remove: () => ({ corrections: dots.remove([dots.nearest(place, 1)]) }),
        move: () => ({ corrections: dots.move(dots.nearest(place, 1), to) }),
      };
      entry = { ...entry, ...changes[action]() };
    }
    const tally = tallyOf(jobOf([entry], one), entry);
    assert.deepEqual(
      tally.dots.map(({ at, source }) => [...at, source]),
      one.dots,
    );
    assert.deepEqual(
      entry.corrections.map(({ kind }) => kind),
      one.kinds,
    );
  });
}

test("an estimate in a region", () => {
  for (const { rows, extent, region, count } of cases.densities) {
    const values = Buffer.from(new Float32Array(rows.flat()).buffer).toString("base64");
    const entry = entryWith({
      detections: { countformer: { extent, density: { rows: 2, columns: 2, values } } },
    });
    assert.equal(tallyOf(jobOf([entry], { method: "countformer", region }), entry).count, count);
  }
});

test("titles", () => {
  for (const [settings, title] of cases.titles)
    assert.equal(titleOf({ ...config.blankJob.settings, ...settings }), title);
});

for (const { name, photos, checked, corrected, stands } of cases.methods) {
  test(name, () => {
    const fields = {
      checked,
      corrections: corrected ? [{}] : [],
      detections: { refined: dotted([]), countformer: {} },
    };
    const job = jobOf(
      Array.from({ length: photos }, () => entryWith(fields)),
      { method: "countformer" },
    );
    assert.equal(methodOf(job, job.photos[0]), stands);
  });
}

const BOX = { box: [0, 0, 9, 9], label: 0 };
const counted = (job) => job.photos.map((entry) => "refined" in entry.detections);

function batch() {
  const detections = {
    refined: dotted([
      [10, 10, 1],
      [50, 50, 1, 20, 20, 1],
    ]),
  };
  const photos = [{ boxes: [BOX, { ...BOX, label: 1 }] }, {}, { checked: true }, { boxes: [BOX] }];
  return { ...jobOf(photos.map((fields) => entryWith({ detections, ...fields }))), classes: ["a", "b"] };
}

test("new boxes outdate the photos that borrow them, unless those are checked", () => {
  const job = batch();
  assert.deepEqual(counted(revised(job, withEntry(job, job.lender, { boxes: [BOX] }))), [
    false,
    false,
    true,
    true,
  ]);
});

test("a region, a sensitivity and another method outdate nothing", () => {
  const job = batch();
  const changed = withSensitivity(
    withRegion(job, job.photos[0], cornersOf([0, 0, 30, 30])),
    job.photos[0],
    0.9,
  );
  const after = revised(job, { ...changed, settings: { ...changed.settings, method: "countingdino" } });
  assert.deepEqual(
    after.photos.map((entry) => tallyOf(after, entry).count),
    [1, 1, 1, 1],
  );
});

test("removing the first of two classes leaves the second's dots with its name", () => {
  const job = batch();
  const after = revised(job, withoutClass(job, 0));
  assert.deepEqual(after.classes, ["b"]);
  assert.deepEqual(
    tallyOf(after, after.photos[2]).dots.map(({ at, label }) => [at, label]),
    [[[50, 50], 0]],
  );
});

test("undo keeps what was counted since", () => {
  const job = batch();
  const earlier = { ...job, photos: job.photos.map((entry) => ({ ...entry, detections: {} })) };
  assert.deepEqual(counted(caughtUp(job, earlier)), [true, true, true, true]);
});
