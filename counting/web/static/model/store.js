// The page's state, with its undo history.

import { dotMethod } from "./config.js";
import { entryOf, withEntry } from "./job.js";
import { identity } from "./memo.js";
import { caughtUp, revised } from "./revision.js";

const UNDO_DEPTH = 200;

export const state = {
  /** @type {Omit<Work, "job"> | null} */ work: null,
  /** @type {Job | null} */ job: null,
  current: "", // the id of the photo that is shown
  edits: 0, // how often the person has changed the job, which results arriving do not
  passive: false, // another tab is at work on this job, so this one counts nothing by itself
  /** @type {Settings} */ settings: null, // the job's, or those chosen before there is one
  /** @type {Job | null} */ draft: null, // the job as a drag that has not ended would leave it
  /** @type {Map<string, Detection>} */ outdated: new Map(), // each photo's last dots, shown during a recount
  /** @type {Point[]} */ corners: [], // of a polygon that is not closed yet
  /** @type {Point | null} */ cursor: null, // the keyboard's place on the photo
  /** @type {DrawnBox | null} */ selected: null,
  /** @type {Point[]} */ trail: [], // of an outline that is being drawn
  /** @type {Point[] | null} */ scaleLine: null,
  /** @type {Correction[]} */ teachers: [], // those that the last edit made
  /** @type {Record<string, Dot[]> | null} */ followed: null, // the dots that those added, removed and reclassed
  /** @type {{bar: number, dots: Dot[]} | null} */ pointed: null, // in the histogram
  /** @type {{count: number, counted: number} | null} */ beforeLesson: null,
  lessonDue: false,
  learning: true, // whether new corrections teach
  measuring: false,
  showsOutlines: true,
  regionKind: "single",
  grid: { rows: 2, columns: 3 },
  tool: "box",
  label: 0, // the class that new boxes and dots belong to
  layer: "dots",
  opacity: 0.65,
  contrast: 1,
  marksHidden: false,
  tip: "", // why the last stroke did nothing
  welcome: true,
  opening: "", // what is being read
  offline: false,
  speed: 1, // the server's, in gigaflops a second
  past: [],
  future: [],
  gesture: "", // edits of one gesture, such as a slider's drag, are one step
};

const UNMARKED = {
  draft: null,
  corners: [],
  selected: null,
  gesture: "",
  tip: "",
  teachers: [],
  followed: null,
  scaleLine: null,
};
const listeners = [];
let notifying = false;

/** @param {() => void} listener */
export const subscribe = (listener) => listeners.push(listener);

/** The photo that is shown. */
export const photo = () => state.job && entryOf(state.job, state.current);

/** @param {Partial<typeof state>} changes */
export function update(changes = {}) {
  const shown = state.current;
  Object.assign(state, changes);
  if (state.job) {
    state.settings = state.job.settings;
    state.label = Math.min(state.label, state.job.classes.length - 1);
    state.current = (photo() ?? state.job.photos[0]).id;
  }
  if (state.current !== shown) Object.assign(state, { ...UNMARKED, cursor: null });
  if (notifying) return;
  notifying = true;
  queueMicrotask(() => {
    notifying = false;
    for (const listener of listeners) listener();
  });
}

/** Take in a result, which is no step to undo. @param {Job} job */
export const amend = (job) => update({ job: revised(state.job, job) });

/** @param {Job} job */
const lessonSources = (job) =>
  job.classes.length +
  identity(...job.photos.filter(({ checked }) => checked).map(({ corrections }) => corrections));

const snapshot = () => ({ job: state.job, current: state.current });

/** Change the job as a step that can be undone. @param {Job} job */
export function edit(job, gesture = "") {
  const dots = photo().detections[dotMethod()];
  if (job.classes.length < state.job.classes.length) state.outdated.clear();
  else if (dots) state.outdated = new Map([[state.current, dots]]);
  const continues = gesture && gesture === state.gesture;
  const past = continues ? state.past : [...state.past.slice(-UNDO_DEPTH), snapshot()];
  reedit(job);
  update({ past, gesture });
}

/** Change the job as part of the last step. @param {Job} job */
export function reedit(job) {
  const [known, lessonBefore] = [new Set(photo().corrections), lessonSources(state.job)];
  amend(job);
  const teachers = photo().corrections.filter((one) => one.teaches && !known.has(one));
  const lessonDue = state.lessonDue || lessonBefore !== lessonSources(state.job);
  const cleared = { future: [], draft: null, tip: "", followed: null, beforeLesson: null, passive: false };
  update({ ...cleared, teachers, lessonDue, edits: state.edits + 1 });
}

/** @param {Partial<Entry>} changes */
export const editPhoto = (changes) => edit(withEntry(state.job, state.current, changes));

/** Change the shown photo in a way that is saved, but not undone. @param {Partial<Entry>} changes */
export function annotate(changes) {
  amend(withEntry(state.job, state.current, changes));
  update({ edits: state.edits + 1, passive: false });
}

/** @param {Partial<Settings>} changes */
export function changeSettings(changes) {
  const settings = { ...state.settings, ...changes };
  if (state.job) edit({ ...state.job, settings });
  else update({ settings });
}

/** Show other work. Undo does not reach across to what was shown, which stays in Recent work. @param {Work} work */
export function open({ job, ...work }, current = "") {
  const fresh = {
    tool: "box",
    layer: "dots",
    label: 0,
    contrast: 1,
    marksHidden: false,
    passive: false,
    measuring: false,
    lessonDue: false,
    beforeLesson: null,
  };
  update({
    ...UNMARKED,
    ...fresh,
    work,
    job,
    current,
    past: [],
    future: [],
    outdated: new Map(),
    welcome: false,
  });
}

/** Take over what another tab made of this job. @param {Work} work */
export const follow = ({ job, ...work }) =>
  update({ ...UNMARKED, work, job, past: [], future: [], outdated: new Map(), passive: true });

/** @param {string} id */
export const show = (id) => update({ current: id, layer: "dots", passive: false, tip: "" });

function travel(from, to) {
  if (!state[from].length) return;
  const { job, current } = state[from].at(-1);
  const history = { [from]: state[from].slice(0, -1), [to]: [...state[to], snapshot()] };
  const counters = { edits: state.edits + 1, outdated: new Map() };
  update({ ...UNMARKED, ...history, ...counters, job: caughtUp(state.job, job), current });
}

export function undo() {
  if (state.corners.length) update({ corners: state.corners.slice(0, -1) });
  else travel("past", "future");
}

export const redo = () => travel("future", "past");
