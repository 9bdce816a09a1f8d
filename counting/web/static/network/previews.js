// Pictures of photos to show: an upright preview, a sharper part when zoomed in, and thumbnails.

import { config } from "../model/config.js";
import { pictureKey } from "../model/revision.js";
import { state, update } from "../model/store.js";
import { keepThumbnail, readThumbnail } from "../storage/database.js";
import { inputsOf, postAbout, Refusal, Unreachable } from "./server.js";

const SETTLE_MS = 150;
const KEPT_PREVIEWS = 6;
const THUMBNAIL_SIDE = 200;
/** @type {Map<string, {href?: string, error?: string, wanted?: string, detail?: {href: string, extent: Box}}>} */
const previews = new Map();
const thumbnails = new Map();
let timer;
let thumbnailTurn = Promise.resolve();

const keyOf = (entry) => `${state.work.id} ${pictureKey(state.job, entry)}`;
const fetchPicture = (entry, options) => postAbout(inputsOf(state.job, entry), "preview", options);

/** It is fetched on first use, and again after a lost connection. @param {Entry} entry */
export function previewOf(entry) {
  const key = keyOf(entry);
  const known = previews.get(key);
  if (!known && state.offline) return {};
  const preview = known ?? {};
  previews.delete(key);
  previews.set(key, preview);
  if (known) return preview;
  for (const [oldKey, old] of [...previews].slice(0, -KEPT_PREVIEWS)) {
    for (const picture of [old, old.detail]) URL.revokeObjectURL(picture?.href);
    previews.delete(oldKey);
  }
  fetchPicture(entry, { side: config.previewSide })
    .then((blob) => Object.assign(preview, { href: URL.createObjectURL(blob) }))
    .catch((error) => {
      if (error instanceof Unreachable) previews.delete(key);
      else preview.error = error instanceof Refusal ? error.message : "This photo cannot be shown.";
    })
    .then(() => update());
  return preview;
}

/** Fetch `part` of a photo at full sharpness, once the view has stopped moving. @param {Entry} entry @param {Box} part @param {number} scale */
export function wantDetail(entry, part, scale) {
  const reduction = Math.max(...entry.size) / config.previewSide;
  const extent = part.map((value, index) => Math.round(Math.min(Math.max(value, 0), entry.size[index % 2])));
  const preview = previewOf(entry);
  if (state.offline || preview.wanted === String(extent)) return;
  preview.wanted = String(extent);
  clearTimeout(timer);
  if (reduction <= 1 || scale * reduction * devicePixelRatio < 1.3) return;
  timer = setTimeout(async () => {
    const blob = await fetchPicture(entry, { side: config.previewSide, part: extent }).catch(() => null);
    if (preview.wanted !== String(extent)) return;
    if (!blob && state.offline) preview.wanted = "";
    if (!blob) return;
    URL.revokeObjectURL(preview.detail?.href);
    preview.detail = { href: URL.createObjectURL(blob), extent };
    update();
  }, SETTLE_MS);
}

/** Its address, or nothing until it has come. They are fetched one at a time, and stored. @param {Entry} entry @returns {string | undefined} */
export function thumbnailOf(entry) {
  const [key, { work, job }] = [keyOf(entry), state];
  if (thumbnails.has(key) || state.offline) return thumbnails.get(key);
  thumbnails.set(key, undefined);
  const load = async () => {
    let blob = await readThumbnail(work.id, pictureKey(job, entry));
    if (!blob) {
      blob = await postAbout(inputsOf(job, entry), "preview", { side: THUMBNAIL_SIDE }, work.files);
      keepThumbnail(work.id, pictureKey(job, entry), blob);
    }
    thumbnails.set(key, URL.createObjectURL(blob));
    update();
  };
  thumbnailTurn = thumbnailTurn.then(load).catch((error) => {
    if (error instanceof Unreachable) thumbnails.delete(key);
  });
  return undefined;
}
