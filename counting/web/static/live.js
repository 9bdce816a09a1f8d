// Keeps the count in step with the boxes and settings.

import { formatWait, host } from "./dom.js";
import { count } from "./queue.js";
import { amend, edit, hasBoxes, question, state, subscribe, update } from "./store.js";

const ASK_FIRST_SECONDS = 20;
const accepted = new Set(); // slow settings that have been agreed to
let asked = null;
let controller = new AbortController();

/** How long CountingDINO takes to look at a new photo. */
export const expectedSeconds = ({ method, backbone, k }) =>
  method === "countingdino"
    ? (4 ** k * (host.settings.backbones[backbone]?.gigaflops ?? 0)) / state.speed
    : 0;

export const borrowedExamples = () =>
  state.settings.method === "refined" && !hasBoxes(state.doc) ? state.photo.examples : null;

const canCount = () => state.settings.method === "countformer" || hasBoxes(state.doc) || borrowedExamples();
const slowChoice = () => JSON.stringify([state.photo.id, state.settings.backbone, state.settings.k]);
const currentQuestion = () => state.doc && state.photo.id + question(state.doc);

async function run(doc, options, finish) {
  controller.abort();
  const { signal } = (controller = new AbortController());
  const about = currentQuestion();
  const onProgress = (progress) => update({ progress });
  update({ progress: { stage: "Counting" }, halted: null });
  try {
    const outcome = await count(state.photo, doc, { ...options, urgent: true, signal, onProgress });
    if (!signal.aborted && about === currentQuestion()) finish(outcome);
  } catch (error) {
    if (!signal.aborted) update({ halted: { message: error.message, action: "Try again", failed: true } });
  }
  if (!signal.aborted) update({ progress: null });
}

export function countNow() {
  accepted.add(slowChoice());
  run(state.doc, { examples: borrowedExamples() }, (outcome) => amend({ outcome }));
}

export function cancel() {
  controller.abort();
  update({
    progress: null,
    halted: state.doc.outcome ? null : { message: "Cancelled.", action: "Count again" },
  });
}

export function findExamples() {
  const settings = { ...state.settings, method: "refined" };
  run({ ...state.doc, settings }, { findExamples: true }, (outcome) => {
    if (!outcome.boxes.length) throw new Error(outcome.notes.at(-1));
    const classes = state.doc.classes.map((one, label) => (label ? one : { ...one, boxes: outcome.boxes }));
    const alone = state.doc.classes.length === 1 && !state.doc.negatives.length;
    edit({ settings, classes, outcome: alone ? outcome : null });
  });
}

export function startLiveCount() {
  subscribe(() => {
    const wanted = state.doc && currentQuestion() + Boolean(state.doc.outcome);
    if (wanted === asked) return;
    asked = wanted;
    controller.abort();
    update({ progress: null, halted: null });
    if (state.doc.outcome || !canCount()) return;
    const seconds = expectedSeconds(state.settings);
    if (seconds < ASK_FIRST_SECONDS || accepted.has(slowChoice())) return countNow();
    update({
      halted: {
        message: "These settings are slow on this server.",
        action: `Count (about ${formatWait(seconds)})`,
      },
    });
  });
}
