// Keeps a batch in the browser. Photos and examples are written once; only the results change.

import { stored } from "./storage.js";
import { delMany, get, set, values } from "./vendor/idb-keyval.js";

const put = (name, key, value) => stored(name, (store) => set(key, value, store));

export const saveExamples = (examples) => put("batch-files", examples.id, examples);

export const saveItem = ({ photo, ...rest }) =>
  put("batch", photo.id, { ...rest, id: photo.id, examplesId: photo.examples.id });

export async function saveNewItem(item) {
  await put("batch-files", item.photo.id, item.photo.blob);
  await saveItem(item);
}

export async function loadItems() {
  const files = new Map();
  const file = (id) =>
    files.get(id) ??
    files
      .set(
        id,
        stored("batch-files", (store) => get(id, store)),
      )
      .get(id);
  const records = ((await stored("batch", values)) ?? []).sort((a, b) => a.order - b.order);
  const items = await Promise.all(
    records.map(async ({ id, examplesId, ...rest }) => ({
      ...rest,
      photo: { id, blob: await file(id), examples: await file(examplesId) },
    })),
  );
  return items.filter(({ photo }) => photo.blob && photo.examples);
}

export async function forgetItems(items) {
  const ids = items.flatMap(({ photo }) => [photo.id, photo.examples.id]);
  for (const name of ["batch", "batch-files"]) await stored(name, (store) => delMany(ids, store));
}
