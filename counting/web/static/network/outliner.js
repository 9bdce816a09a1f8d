// Outlines the dots that lack an outline: on the shown photo once sizes are asked for, and on all if they decide the count.

import { dotMethod } from "../model/config.js";
import { countedPhotos, narrowedTo, withEntry } from "../model/job.js";
import { isFiltered, outlineRow } from "../model/measures.js";
import { identity, once } from "../model/memo.js";
import { amend, photo, state } from "../model/store.js";
import { tallyOf } from "../model/tally.js";
import { failures, Lane } from "./lane.js";
import { onlyDots, postAbout } from "./server.js";

export const outlining = new Lane();

/** @param {Job} job @param {Entry} entry */
export function lacksOutlines(job, entry) {
  const dots = tallyOf(job, entry, entry.detections[dotMethod()] ?? null)?.unfiltered;
  if (!dots) return false;
  const lacks = () =>
    !entry.outlines || entry.outlines.outdated || dots.some((dot) => outlineRow(entry, dot) === undefined);
  return once(dots, [entry.outlines], lacks);
}

/** @param {Job} job @param {Entry} entry @param {Map<string, Blob>} files @returns {Promise<Partial<Entry>>} */
export function fetchOutlines(job, entry, files) {
  const record = narrowedTo(
    { ...job, lesson: null },
    { ...onlyDots(entry, false), outlines: entry.outlines },
  );
  return postAbout({ ...record, settings: { ...job.settings, method: dotMethod() } }, "outline", {}, files);
}

/** Dots may change while it runs. What it then lacks is fetched next. @param {Entry} entry */
const keyOf = (entry) =>
  `outline ${state.work.id} ${entry.id} ${identity(entry.outlines, entry.redrawn, entry.reading)}`;

/** @param {Entry} entry */
export const outliningFailure = (entry) => failures.get(keyOf(entry));

/** @param {Entry} entry @returns {import("./lane.js").Task | null} */
function taskFor(entry) {
  if (!lacksOutlines(state.job, entry) || entry.detections[dotMethod()].taught?.outdated) return null;
  const run = () => fetchOutlines(state.job, entry, state.work.files);
  return {
    key: keyOf(entry),
    id: entry.id,
    run,
    finish: (outlined) => amend(withEntry(state.job, entry.id, outlined)),
  };
}

function* tasks() {
  if (state.measuring || isFiltered(state.job)) yield taskFor(photo());
  if (isFiltered(state.job)) for (const entry of countedPhotos(state.job)) yield taskFor(entry);
}

export const startOutliner = () => outlining.start(tasks);
