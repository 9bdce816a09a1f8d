// Carries over what version 1 kept in a browser: a photo for each tab, one batch list, and links.
// Each record is deleted only once its job is stored, so an interrupted move carries on next time.

import { config } from "../model/config.js";
import { relabelled } from "../model/edits.js";
import { hasBoxes, newEntry, newJob } from "../model/job.js";
import { readRecord } from "../network/projects.js";
import { openDB } from "../vendor/idb.js";
import { keepLink, writeJob } from "./database.js";

const NAMES = ["work", "photos", "batch", "batch-files", "links"];
const databaseName = (name) => `counting-${name}-1`;
const migrate = (document) => readRecord(new Blob([JSON.stringify({ ...document, version: 1 })]));

async function openOld(name, present) {
  if (!present.includes(databaseName(name))) return { records: new Map(), forget: async () => {} };
  const old = await openDB(databaseName(name));
  const [keys, values] = await Promise.all([old.getAllKeys(name), old.getAll(name)]);
  return {
    records: new Map(keys.map((key, index) => [key, values[index]])),
    forget: (key) => old.delete(name, key),
  };
}

/** One job of the photos, which each keep their own region and sensitivity, and the examples that they borrowed. */
async function joined(id, name, items, examples) {
  const [classes, files, photos] = [[], new Map(), []];
  let settings = config.blankJob.settings;
  const add = async ({ blob, doc, name: fileName }, key, only_lends) => {
    files.set(key, blob);
    if (!doc) return photos.push({ ...newEntry(fileName, key), id: key });
    const job = await migrate(doc);
    classes.push(...job.classes.filter((one) => !classes.includes(one)));
    classes.length = Math.min(classes.length, config.limits.classes);
    const entry = relabelled(
      job.photos[0],
      job.classes.map((one) => Math.max(0, classes.indexOf(one))),
    );
    if (only_lends || items.length === 1) settings = job.settings;
    const usual = !job.region && job.settings.sensitivity === settings.sensitivity;
    const own = usual
      ? entry.own
      : { ...entry.own, region: job.region ?? "whole", sensitivity: job.settings.sensitivity };
    return photos.push({ ...entry, id: key, file: key, own, only_lends });
  };
  if (examples) await add({ blob: examples.photo.blob, doc: examples.doc, name }, "examples", true);
  for (const [index, item] of items.entries()) await add(item, `photo-${index}`, false);
  const lender = photos.find(hasBoxes)?.id ?? null;
  if (examples) photos.push(photos.shift());
  return { id, files, job: { ...newJob(name, photos), classes, settings, lender } };
}

const store = (work, time) => writeJob(work, { job: null, revision: 0 }, true, time);

/** Gives the id of the job that this tab had open, if there was one. */
export async function carryOver() {
  const present = (await indexedDB.databases()).map(({ name }) => name);
  const [work, photos, batch, batchFiles, links] = await Promise.all(
    NAMES.map((name) => openOld(name, present)),
  );
  let own = null;
  for (const [id, link] of links.records) await keepLink(link).then(() => links.forget(id));

  const moved = new Map(); // a new tab started from the latest, so many hold the same
  for (const [tab, { time, photo: key, doc }] of work.records) {
    const [photo, content] = [photos.records.get(key), key + JSON.stringify(doc)];
    if (photo && !moved.has(content)) {
      const borrowed = doc.classes.some(({ boxes }) => boxes.length) ? null : photo.examples;
      const job = await joined(`tab-${tab}-${time}`, doc.name, [{ blob: photo.blob, doc }], borrowed);
      await store({ ...job, example: photo.example }, time);
      moved.set(content, job.id);
    }
    if (tab === sessionStorage.countingTab) own = moved.get(content);
    await work.forget(tab);
  }
  for (const key of photos.records.keys()) await photos.forget(key);

  const rows = [...batch.records.values()].sort((a, b) => a.order - b.order);
  for (const examplesId of new Set(rows.map((row) => row.examplesId))) {
    const mine = rows.filter((row) => row.examplesId === examplesId);
    const items = mine
      .map((row) => ({ ...row, blob: batchFiles.records.get(row.id) }))
      .filter(({ blob }) => blob);
    const examples = batchFiles.records.get(examplesId);
    if (items.length && examples)
      await store(await joined(`batch-${mine[0].id}`, `Batch like ${examples.doc.name}`, items, examples));
    for (const { id } of mine) await batch.forget(id);
  }
  for (const key of batchFiles.records.keys()) await batchFiles.forget(key);
  return own;
}
