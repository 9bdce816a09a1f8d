// Keeps the counts in step with the job, one at a time: first the photo that is shown, then its
// comparison, then the other photos.

import { config, dotMethod, honours } from "../model/config.js";
import { canCount, entryOf, isMany, narrowedTo, regionOf, withEntry } from "../model/job.js";
import { identity } from "../model/memo.js";
import { learnsTheSame, pictureKey, question, toRelearn } from "../model/revision.js";
import { amend, edit, photo, state, update } from "../model/store.js";
import { count } from "./counts.js";
import { failures, Lane } from "./lane.js";
import { inputsOf, postAbout, Refusal } from "./server.js";

const GROUP = 12;
const ASK_FIRST_SECONDS = 20;
export const CANCELLED = "Cancelled.";

export const counting = new Lane();
export const activity = {
  agreed: new Set(), // slow tasks that the person has started
  paused: false, // the other photos
  comparing: "", // the id of the photo whose panels are wanted
  finding: "", // and of the one whose examples are to be found
};

/** How long CountingDINO takes to look at a new photo. @param {Settings} settings */
export const expectedSeconds = ({ method, backbone, k }) =>
  honours(method, "k") ? (4 ** k * config.backbones[backbone].gigaflops) / state.speed : 0;

/** @param {Entry} entry @param {Settings} settings */
function keyOf(entry, settings) {
  const job = { ...state.job, settings };
  return JSON.stringify([
    state.work.id,
    entry.id,
    question(job, entry, settings.method),
    regionOf(job, entry),
  ]);
}

const withMethod = (method) => ({ ...state.settings, method });
const readingKey = (entry) => `${state.work.id} ${entry.id} ${pictureKey(state.job, entry)}`;
const slowChoice = () =>
  JSON.stringify([state.work.id, state.current, state.settings.backbone, state.settings.k]);
const findingKey = () => `find ${readingKey(photo())}`;

/** The method that counts a photo for the table. @param {Entry} entry */
const tableMethod = (entry) =>
  canCount(state.job, entry, dotMethod()) ? dotMethod() : state.settings.method;

/** Why a photo has no count by a method. @param {Entry} entry */
export const failureOf = (entry, method = tableMethod(entry)) =>
  failures.get(readingKey(entry)) ?? failures.get(keyOf(entry, withMethod(method)));

export const findingFailure = () => failures.get(findingKey());

/** Whether the shown photo's count is slow enough to wait for the person's word. */
export const needsConsent = () =>
  expectedSeconds(state.settings) >= ASK_FIRST_SECONDS && !activity.agreed.has(slowChoice());

/** Where one GPU call can answer several, the questions that follow this one. @param {string} key @returns {Job[]} */
function upcomingAfter(key) {
  const next = [];
  for (const task of config.groupsQuestions ? tasks() : []) {
    if (task?.record && task.key !== key && !failures.has(task.key)) next.push(task.record);
    if (next.length >= GROUP) break;
  }
  return next;
}

function countTask(
  entry,
  settings,
  finish,
  options = {},
  about = inputsOf(state.job, entry),
  key = keyOf(entry, settings),
) {
  const record = { ...about, settings };
  const run = (signal, onProgress) => count(record, options, upcomingAfter(key), signal, onProgress);
  return { key, id: entry.id, record: { ...inputsOf(state.job, entry), settings }, run, finish };
}

function readTask(entry) {
  const run = () => postAbout(inputsOf(state.job, entry), "inspect");
  const finish = (read) => amend(withEntry(state.job, entry.id, read));
  return { key: readingKey(entry), id: entry.id, run, finish };
}

function photoTask(entry, method) {
  if (failures.has(readingKey(entry))) return null;
  const isWanted = !entry.detections[method] && canCount(state.job, entry, method);
  if (!entry.size && (!isWanted || entry.id === state.current)) return readTask(entry);
  if (!isWanted) return null;
  const { job } = state;
  const finish = ({ detections, ...read }) => {
    amend(withEntry(state.job, entry.id, read));
    const now = entryOf(state.job, entry.id);
    const counted = { ...now, detections: { ...now.detections, ...detections } };
    amend(
      withEntry(
        state.job,
        entry.id,
        learnsTheSame(job, entry, state.job, now) ? counted : toRelearn(counted),
      ),
    );
  };
  const record = narrowedTo(job, { ...entry, detections: {}, panels: [], outlines: null });
  return countTask(entry, withMethod(method), finish, { in_background: entry.id !== state.current }, record);
}

function findingTask(entry) {
  const settings = withMethod(dotMethod());
  const finish = ({ detections }) => {
    const found = detections[dotMethod()];
    activity.finding = "";
    if (!found.boxes.length) throw new Refusal(found.notes.at(-1));
    const others = photo().boxes.filter(({ label }) => label !== state.label);
    const boxes = [...others, ...found.boxes.map((box) => ({ box, label: state.label }))];
    edit({ ...withEntry(state.job, entry.id, { boxes }), settings });
    update({ layer: "dots" });
  };
  return countTask(
    entry,
    settings,
    finish,
    { find_examples: true },
    inputsOf(state.job, entry),
    findingKey(),
  );
}

function panelTask(entry, panel) {
  const settle = (changes) => {
    const panels = entryOf(state.job, entry.id).panels.map((one) =>
      one === panel ? { ...one, ...changes } : one,
    );
    amend(withEntry(state.job, entry.id, { panels }));
  };
  const finish = ({ detections }) => settle({ detection: detections[panel.settings.method] });
  const task = countTask(
    entry,
    panel.settings,
    finish,
    {},
    inputsOf(state.job, entry),
    `panel ${identity(panel)}`,
  );
  return { ...task, panel, fail: (error) => settle({ error }) };
}

/** @returns {Iterable<import("./lane.js").Task | null>} */
function* tasks() {
  const shown = photo();
  if (activity.finding === shown.id) yield findingTask(shown);
  if (!needsConsent() || !shown.size) yield photoTask(shown, state.settings.method);
  if (shown.corrections.length) yield photoTask(shown, dotMethod());
  for (const panel of activity.comparing === shown.id ? shown.panels : [])
    if (!panel.detection && !panel.error) yield panelTask(shown, panel);
  if (activity.paused || !isMany(state.job)) return;
  const next = state.job.photos.indexOf(shown);
  for (const entry of [...state.job.photos.slice(next), ...state.job.photos.slice(0, next)]) {
    if (!entry.only_lends || !entry.size) yield photoTask(entry, tableMethod(entry));
  }
}

export function cancel() {
  if (counting.running) failures.set(counting.running.key, CANCELLED);
  update();
}

/** Try again whatever failed, waits for consent or was paused. */
export function retry() {
  failures.clear();
  activity.agreed.add(slowChoice());
  Object.assign(activity, { paused: false, finding: "" });
  update({ passive: false });
}

export function findExamples() {
  failures.delete(findingKey());
  activity.finding = state.current;
  update({ passive: false });
}

export const startCounter = () => counting.start(tasks);
