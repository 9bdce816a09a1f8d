// Saves the open job after every change, and keeps tabs from overwriting each other: a tab follows
// what another saves, and one that finds its job edited elsewhere saves a copy.

import { newId } from "../model/config.js";
import { follow, open, state, subscribe, update } from "../model/store.js";
import { readJob, writeJob } from "./database.js";

const RETRY_MS = 5000;
const tabs = new BroadcastChannel("counting");

export const saving = {
  /** @type {"" | "full" | "refused"} */ trouble: "",
  copied: false, // the work was just saved as a copy
  changes: 0, // to the list of jobs, by any tab
};
let saved = { id: "", job: null, revision: 0, edits: 0 };
let turn = Promise.resolve();

/** Storage is read and written one step at a time. */
function inTurn(step) {
  const done = turn.then(step);
  turn = done.catch(() => {});
  return done;
}

export const isUnsaved = () =>
  Boolean(state.job) && (saved.id !== state.work.id || saved.edits !== state.edits);

export function announce(message = {}) {
  saving.changes++;
  tabs.postMessage(message);
  update();
}

async function save() {
  const { work, job, edits } = state;
  if (!job || (saved.id === work.id && saved.job === job)) return;
  const [known, edited] = [saved.id === work.id ? saved : { job: null, revision: 0 }, isUnsaved()];
  try {
    const revision = await writeJob({ ...work, job }, known, edited);
    if (revision === null && edited && state.work === work) {
      saving.copied = true;
      update({
        work: { ...work, id: newId() },
        job: { ...state.job, name: `${job.name.slice(0, 900)} (copy)` },
      });
      return await save();
    }
    saved = { id: work.id, job, revision: revision ?? known.revision, edits };
    saving.trouble = "";
    announce({ id: work.id, revision });
  } catch (error) {
    saving.trouble = error?.name === "QuotaExceededError" ? "full" : "refused";
    setTimeout(() => inTurn(save), RETRY_MS);
    update();
  }
}

/** Resolves once all that could be saved is. */
export const saveNow = () => inTurn(save);

function load(id, use) {
  return inTurn(async () => {
    const found = await readJob(id).catch(() => null);
    if (!found || !use(found.work)) return false;
    saved = { id, job: found.work.job, revision: found.revision, edits: state.edits };
    saving.trouble = "";
    return true;
  });
}

/** Whether there was such a job. @param {string} id */
export const openStored = (id, current = "") =>
  load(id, (work) => {
    open(work, current);
    return true;
  });

function hear({ data: { id, revision } }) {
  saving.changes++;
  update();
  const isFollowing = () =>
    id === state.work?.id && !isUnsaved() && (state.passive || revision > saved.revision);
  if (!isFollowing()) return;
  load(id, (work) => {
    // The same Blobs, whose uploads are known.
    if (isFollowing()) follow({ ...work, files: new Map([...work.files, ...state.work.files]) });
    return state.job === work.job;
  });
}

export function startSaving() {
  tabs.onmessage = hear;
  let seen = null;
  subscribe(() => {
    if (seen !== state.job) inTurn(save);
    seen = state.job;
  });
  window.addEventListener("beforeunload", (event) => saving.trouble && isUnsaved() && event.preventDefault());
}
