// Uploads and plain requests. The browser keeps each photo, so an expired upload is sent again.

import { config } from "../model/config.js";
import { narrowedTo } from "../model/job.js";
import { state, update } from "../model/store.js";

export const HUB = "https://huggingface.co";
const RETRY_MS = 1500;
const NO_DENSITY = { rows: 1, columns: 1, values: "AAAAAA==" };
const uploads = new WeakMap();
let retrying;

/** A failure whose message is written for the person. */
export class Refusal extends Error {}
export class UploadGone extends Refusal {}
export class Unreachable extends Refusal {
  message = "The server cannot be reached. Your work is kept; try again when it is back.";
}

/** Note that the server is away, and look for it until it is back. */
export function lost() {
  update({ offline: true });
  clearTimeout(retrying);
  retrying = setTimeout(async () => {
    if (await post("ping", {}).catch(() => null)) update({ offline: false });
  }, RETRY_MS);
  return new Unreachable();
}

/** A successful response. @param {string} path @param {RequestInit} options */
export async function request(path, options = {}) {
  const response = await fetch(`${config.root}/${path}`, options).catch(() => null);
  options.signal?.throwIfAborted();
  if (response?.ok) return response;
  if (!response || [404, 429, 502, 503, 504].includes(response.status)) throw lost();
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 410) throw new UploadGone(error);
  throw new Refusal(typeof error === "string" ? error : "The server could not do that. Your work is kept.");
}

/** @param {object} body @returns {RequestInit} */
export const asJson = (body, headers = {}) => ({
  method: "POST",
  headers: { "Content-Type": "application/json", ...headers },
  body: JSON.stringify(body),
});

/** Call a method of Python's `Actions`. Gives its JSON, or a Blob. @param {string} action @param {object} body */
export async function post(action, body) {
  const response = await request(`counting/${action}`, asJson(body));
  const content = response.headers.get("Content-Type").includes("json") ? response.json() : response.blob();
  return content.catch(() => Promise.reject(lost()));
}

/** @param {{size: number}} file @param {string} name */
export function checkSize({ size }, name) {
  if (!size) throw new Refusal(`${name} is empty. Save or copy it again.`);
  if (size > config.limits.bytes)
    throw new Refusal(`${name} is over the limit of ${config.limits.bytes / 1e6} MB.`);
}

/** The file's path on the server. @param {Blob} blob @param {string} name @returns {Promise<string>} */
export function upload(blob, name) {
  checkSize(blob, name);
  if (!uploads.has(blob)) {
    const body = new FormData();
    body.append("files", blob, name.split("/").at(-1).slice(-60));
    const sent = request("gradio_api/upload", { method: "POST", body }).then(
      async (reply) => (await reply.json())[0],
    );
    uploads.set(blob, sent);
    sent.catch(() => uploads.delete(blob));
  }
  return uploads.get(blob);
}

/**
 * Call `use` with a job as Python's `SentJob`, once the files of the `needed` photos are uploaded.
 * @param {Job} record @param {Entry[]} needed @param {(job: object) => Promise<any>} use
 */
export async function withUploads(record, needed, use, files = state.work.files) {
  const call = async () => {
    const paths = {};
    for (const { file, name } of needed) paths[file] = await upload(files.get(file), name);
    return use({ record, uploads: paths });
  };
  try {
    return await call();
  } catch (error) {
    if (!(error instanceof UploadGone)) throw error;
    for (const { file } of needed) uploads.delete(files.get(file));
    return call();
  }
}

/** One photo's job without its results and what it has learnt. @param {Job} job @param {Entry} entry */
export const inputsOf = (job, entry) =>
  narrowedTo(
    { ...job, lesson: null },
    { ...entry, detections: {}, corrections: [], panels: [], outlines: null },
  );

/** A photo without what is bulky and not about its dots. @param {Entry} entry @returns {Entry} */
export function onlyDots(entry, withLooks = true) {
  const light = (one) => ({
    ...one,
    density: NO_DENSITY,
    raw_density: NO_DENSITY,
    looks: withLooks ? one.looks : null,
  });
  const detections = Object.entries(entry.detections).map(([method, one]) => [
    method,
    one.objects ? light(one) : one,
  ]);
  return { ...entry, detections: Object.fromEntries(detections), panels: [], outlines: null };
}

/** An action on a job's first photo. @param {Job} record @param {string} action */
export const postAbout = (record, action, body = {}, files = state.work.files) =>
  withUploads(record, record.photos.slice(0, 1), (job) => post(action, { job, ...body }), files);
