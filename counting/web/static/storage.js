// Keeps the work in the browser. Each tab has its own; a new tab starts from the latest.

import { showAlert } from "./dom.js";
import { newId } from "./server.js";
import { open, state, subscribe } from "./store.js";
import { createStore, delMany, entries, get, set } from "./vendor/idb-keyval.js";

const VERSION = 1;
const KEPT_TABS = 8;
const stores = {};

/** Run `use(store)`. A browser may refuse storage; the page then says so, and carries on. */
export async function stored(name, use) {
  try {
    return await use((stores[name] ??= createStore(`counting-${name}-${VERSION}`, name)));
  } catch {
    showAlert("This browser is not keeping your work. Export a project before you leave the page.");
  }
}

/** Photos are stored apart from documents, which change far more often. */
async function save(tab, { photo, doc }, before) {
  if (photo !== before.photo) await stored("photos", (store) => set(photo.id, photo, store));
  await stored("work", (store) => set(tab, { time: Date.now(), photo: photo.id, doc }, store));
}

async function forgetOld(kept, dropped) {
  await stored("work", (store) =>
    delMany(
      dropped.map(([tab]) => tab),
      store,
    ),
  );
  await stored("photos", async (store) => {
    const used = new Set(kept.map(([, work]) => work.photo));
    await delMany(
      (await entries(store)).map(([id]) => id).filter((id) => !used.has(id)),
      store,
    );
  });
}

export async function startStorage() {
  const tab = (await stored("work", () => (sessionStorage.countingTab ??= newId()))) ?? newId();
  const works = ((await stored("work", entries)) ?? []).sort(
    ([a, first], [b, second]) => (b === tab) - (a === tab) || second.time - first.time,
  );
  await forgetOld(works.slice(0, KEPT_TABS), works.slice(KEPT_TABS));
  const work = works[0]?.[1];
  const photo = work && (await stored("photos", (store) => get(work.photo, store)));
  if (photo && !state.doc) open(photo, work.doc);

  let saved = {};
  let saving = false;
  subscribe(async () => {
    if (saving) return;
    saving = true;
    while (state.doc && state.doc !== saved.doc) {
      const before = saved;
      saved = { photo: state.photo, doc: state.doc };
      await save(tab, saved, before);
    }
    saving = false;
  });
}
