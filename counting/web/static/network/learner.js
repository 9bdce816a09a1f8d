// Lets dots follow the corrections, and the job's photos follow the checked ones. No network runs.

import { dotMethod } from "../model/config.js";
import { entryOf, narrowedTo, withEntry } from "../model/job.js";
import { identity } from "../model/memo.js";
import { amend, photo, state, update } from "../model/store.js";
import { tallyOf, totalOf } from "../model/tally.js";
import { Lane } from "./lane.js";
import { onlyDots, post } from "./server.js";

const MOST_TEACHERS = 40; // checked photos, of which a lesson keeps only so many samples anyway

export const learning = new Lane();

/** The found dots that differ between two tallies. @param {Tally} before @param {Tally} after */
function followers(before, after) {
  const [old, now] = [before, after].map(
    ({ unfiltered }) => new Map(unfiltered.filter((dot) => !dot.correction).map((dot) => [dot.row, dot])),
  );
  return {
    added: [...now.values()].filter((dot) => !old.has(dot.row)),
    removed: [...old.values()].filter((dot) => !now.has(dot.row)),
    reclassed: [...now.values()].filter((dot) => old.has(dot.row) && old.get(dot.row).label !== dot.label),
  };
}

/** @param {Entry} entry @returns {import("./lane.js").Task | null} */
function photoTask(entry) {
  const detection = entry.detections[dotMethod()];
  if (!detection?.taught?.outdated) return null;
  const finish = ({ taught }) => {
    const [now, learnt] = [entryOf(state.job, entry.id), { ...detection, taught }];
    const before = tallyOf(state.job, now, detection);
    amend(withEntry(state.job, entry.id, { detections: { ...now.detections, [dotMethod()]: learnt } }));
    if (entry.id !== state.current || !state.teachers.length) return;
    update({ followed: followers(before, tallyOf(state.job, photo(), learnt)) });
  };
  const run = () => post("learn", { job: { record: narrowedTo(state.job, onlyDots(entry)) } });
  return {
    key: `learn ${identity(detection, entry.corrections, state.job.lesson)}`,
    id: entry.id,
    run,
    finish,
  };
}

/** @returns {import("./lane.js").Task} */
function lessonTask() {
  const checked = state.job.photos.filter((entry) => entry.checked).slice(-MOST_TEACHERS);
  const run = () =>
    post("lesson", {
      job: {
        record: { ...state.job, lesson: null, lender: null, photos: checked.map((entry) => onlyDots(entry)) },
      },
    });
  const finish = ({ lesson }) => {
    const before = totalOf(state.job);
    amend({ ...state.job, lesson });
    update({ lessonDue: false, beforeLesson: before, edits: state.edits + 1 });
  };
  return { key: `lesson ${identity(...checked)}`, run, finish };
}

function* tasks() {
  yield photoTask(photo());
  if (state.lessonDue && state.job.photos.some((entry) => entry.checked)) yield lessonTask();
  for (const entry of state.job.photos) yield photoTask(entry);
}

export const startLearner = () => learning.start(tasks);
