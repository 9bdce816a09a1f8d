// Jobs in the browser's database. docs/formats.md describes its stores.

import { pictureKey } from "../model/revision.js";
import { totalOf } from "../model/tally.js";
import { openDB } from "../vendor/idb.js";

const VERSION = 2;
const PARTS = ["entries", "files", "thumbnails"]; // each keyed by [job's id, its own]
let opened;

const database = () =>
  (opened ??= openDB("counting", VERSION, {
    upgrade(fresh) {
      for (const name of ["jobs", "links", ...PARTS]) fresh.createObjectStore(name);
    },
  }));

/** @param {string} id */
const partsOf = (id) => IDBKeyRange.bound([id], [id, []]);

/** Every job's heading, the latest first. */
export const listJobs = async () => (await (await database()).getAll("jobs")).sort((a, b) => b.time - a.time);

/** @param {string} id @returns {Promise<{work: Work, revision: number} | null>} */
export async function readJob(id) {
  const stores = (await database()).transaction(["jobs", "entries", "files"]);
  const heading = await stores.objectStore("jobs").get(id);
  if (!heading) return null;
  const all = async (name) => {
    const store = stores.objectStore(name);
    const [keys, values] = await Promise.all([store.getAllKeys(partsOf(id)), store.getAll(partsOf(id))]);
    return new Map(keys.map(([, key], index) => [key, values[index]]));
  };
  const [entries, files] = await Promise.all([all("entries"), all("files")]);
  const job = { ...heading.job, photos: heading.job.photos.map((key) => entries.get(key)) };
  return { work: { id, job, files, example: heading.example }, revision: heading.revision };
}

/**
 * Write what differs from `saved`, all of it or nothing, unless another tab has edited the job since.
 * @param {Work} work @param {{job: Job | null, revision: number}} saved @param {boolean} edited
 * @returns {Promise<number | null>} the new revision, or null if it was not written
 */
export async function writeJob({ id, job, files, example }, saved, edited, time = Date.now()) {
  const stores = (await database()).transaction(["jobs", "entries", "files"], "readwrite");
  const [jobs, entries, blobs] = ["jobs", "entries", "files"].map((name) => stores.objectStore(name));
  const write = async () => {
    const stored = await jobs.get(id);
    if (stored ? stored.revision !== saved.revision : !edited) return null;
    const before = new Set(stored && saved.job?.photos);
    const changed = job.photos.filter((entry) => !before.has(entry));
    const [keptFiles, ids] = [
      new Set([...before].map(({ file }) => file)),
      job.photos.map((entry) => entry.id),
    ];
    const [gone, used] = [(entry) => !ids.includes(entry.id), new Set(job.photos.map(({ file }) => file))];
    const { count, counted, photos } = totalOf(job);
    const revision = saved.revision + Number(edited);
    const heading = {
      id,
      revision,
      example,
      count,
      counted,
      photos,
      time: edited ? time : stored.time,
      thumbnail: pictureKey(job, job.photos[0]),
      job: { ...job, photos: ids },
    };
    await Promise.all([
      jobs.put(heading, id),
      ...changed.map((entry) => entries.put(entry, [id, entry.id])),
      ...[...before].filter(gone).map((entry) => entries.delete([id, entry.id])),
      ...[...used].filter((key) => !keptFiles.has(key)).map((key) => blobs.put(files.get(key), [id, key])),
      ...[...keptFiles].filter((key) => !used.has(key)).map((key) => blobs.delete([id, key])),
    ]);
    return revision;
  };
  const writing = write();
  writing.catch(() => stores.error ?? stores.abort()).catch(() => {});
  return (await Promise.all([writing, stores.done]))[0];
}

/** @param {string} id */
export async function deleteJob(id) {
  const stores = (await database()).transaction(["jobs", ...PARTS], "readwrite");
  const parts = PARTS.map((name) => stores.objectStore(name).delete(partsOf(id)));
  await Promise.all([stores.objectStore("jobs").delete(id), ...parts, stores.done]);
}

// A thumbnail can always be made again, so one that cannot be kept is no loss.
export const readThumbnail = (id, key) =>
  database()
    .then((one) => one.get("thumbnails", [id, key]))
    .catch(() => null);
export const keepThumbnail = (id, key, blob) =>
  database()
    .then((one) => one.put("thumbnails", blob, [id, key]))
    .catch(() => null);

export const listLinks = async () => (await database()).getAll("links");
export const keepLink = async (link) => (await database()).put("links", link, link.id);
export const forgetLink = async (id) => (await database()).delete("links", id);
