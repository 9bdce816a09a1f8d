// Uploads and plain requests. The browser keeps each photo, so an expired upload is sent again.

import { host } from "./dom.js";

export const UNREACHABLE = "The server is busy or cannot be reached. Your work is kept; try again.";
const uploads = new WeakMap();

export class UploadGone extends Error {}

function uploaded(photo) {
  const limit = host.settings.limits.bytes;
  if (!photo.blob.size) throw new Error(`${photo.blob.name} is empty. Save or copy it again.`);
  if (photo.blob.size > limit) throw new Error(`${photo.blob.name} is over the limit of ${limit / 1e6} MB.`);
  if (!uploads.has(photo.blob)) {
    const failed = () => {
      uploads.delete(photo.blob);
      throw new Error(UNREACHABLE);
    };
    uploads.set(
      photo.blob,
      host.upload(photo.blob).then(({ path }) => path, failed),
    );
  }
  return uploads.get(photo.blob);
}

/** Call `use` with the photos' paths on the server. */
export async function withUploads(photos, use) {
  const call = async () => use(...(await Promise.all(photos.map(uploaded))));
  try {
    return await call();
  } catch (error) {
    if (!(error instanceof UploadGone)) throw error;
    for (const photo of photos) uploads.delete(photo.blob);
    return call();
  }
}

/** Call a method of Python's `Actions`. Gives its JSON, or a Blob. */
export async function post(action, body) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${host.root}/counting/${action}`, request).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok)
    return response.headers.get("Content-Type").includes("json") ? response.json() : response.blob();
  const { error = UNREACHABLE } = await response.json().catch(() => ({}));
  throw response.status === 410 ? new UploadGone(error) : new Error(error);
}

export const postAbout = (photo, action, body = {}) =>
  withUploads([photo], (path) => post(action, { photo: path, ...body }));

/** Not `crypto.randomUUID`, which pages served over plain HTTP lack. */
export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
export const newPhoto = (blob) => ({ id: newId(), blob, examples: null });
