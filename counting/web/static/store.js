// The page's state. `doc` mirrors Python's Document and is replaced, never changed in place.

import { correctedDots } from "./dots.js";

const UNDO_DEPTH = 200;

export const state = {
  photo: null, // { id, blob, examples }: `examples` is the { id, photo, doc } whose boxes a batch lent it
  doc: null,
  settings: {
    method: "refined",
    backbone: "dinov2-small-reg",
    k: 1,
    ellipse: true,
    threshold: true,
    sensitivity: 0.5,
    fixed_scale: false,
  },
  draft: null, // changes to `doc` from a drag that has not ended
  corners: [], // of a polygon that is not closed yet
  cursor: null, // the keyboard's place on the photo
  tool: "box",
  label: 0, // the class that new boxes and dots belong to
  selected: null, // a box
  layer: "dots",
  opacity: 0.65,
  welcome: true,
  opening: false,
  progress: null, // { stage, done, total } of the count that is running
  halted: null, // { message, action, failed }: why a wanted count is not running
  speed: 1, // the server's, in gigaflops a second
  past: [],
  future: [],
};

const listeners = [];
let notifying = false;

export const subscribe = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (state.doc) {
    state.settings = state.doc.settings;
    state.label = Math.min(state.label, state.doc.classes.length - 1);
  }
  if (notifying) return;
  notifying = true;
  queueMicrotask(() => {
    notifying = false;
    for (const listener of listeners) listener();
  });
}

export const hasBoxes = (doc) => doc.classes.some((one) => one.boxes.length);
const boxesOf = (doc) => doc.classes.map((one) => one.boxes);

/** All that a count depends on, as text. An outcome is dropped the moment that this changes. */
export function question(doc) {
  const { method, backbone, k, ellipse, threshold, fixed_scale } = doc.settings;
  const drawn = boxesOf(doc)
    .map((boxes, label) => [label, boxes])
    .filter(([, boxes]) => boxes.length);
  const inputs = {
    refined: [drawn, doc.negatives],
    countingdino: [drawn[0], backbone, k, ellipse, threshold],
    countformer: [fixed_scale],
  };
  return JSON.stringify([method, inputs[method], doc.region]);
}

export const comparisonQuestion = (doc) => JSON.stringify([boxesOf(doc), doc.negatives, doc.region]);

export function revised(doc, changes) {
  const next = { ...doc, ...changes };
  if (!("outcome" in changes) && question(next) !== question(doc)) next.outcome = null;
  if (comparisonQuestion(next) !== comparisonQuestion(doc)) next.panels = [];
  return { ...next, dots: correctedDots(next).dots };
}

const snapshot = () => ({ photo: state.photo, doc: state.doc });
const history = () => ({ past: state.doc ? [...state.past.slice(-UNDO_DEPTH), snapshot()] : [], future: [] });

/** Change the document as a step that can be undone. */
export const edit = (changes) => update({ ...history(), doc: revised(state.doc, changes), draft: null });

/** Change the document without an undo step, as a result or a slider does. */
export const amend = (changes) => update({ doc: revised(state.doc, changes) });

export function changeSettings(changes, how = edit) {
  const settings = { ...state.settings, ...changes };
  if (state.doc) how({ settings });
  else update({ settings });
}

const FRESH = { draft: null, corners: [], selected: null, welcome: false };

/** Show another photo. Undo goes back to this one. */
export const open = (photo, doc) => update({ ...history(), ...FRESH, photo, doc, cursor: null, tool: "box" });

function travel(from, to) {
  if (!state[from].length) return;
  update({
    ...FRESH,
    ...state[from].at(-1),
    [from]: state[from].slice(0, -1),
    [to]: [...state[to], snapshot()],
  });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");
