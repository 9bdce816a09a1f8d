// Counts go through Gradio's queue, one at a time. An urgent one interrupts a comparison or a batch,
// which then carries on.

import { host } from "./dom.js";
import { UNREACHABLE, UploadGone, withUploads } from "./server.js";
import { update } from "./store.js";

const SILENCE_MS = 45_000;
const waiting = [];
let running = null;
let number = 0;
let watchdog;

function expectReply() {
  clearTimeout(watchdog);
  watchdog = setTimeout(connectionFailed, SILENCE_MS);
}

/** Sending a request, even an empty one, cancels the one before it on the server. */
function advance(cancelling = false) {
  if (running === (waiting[0] ?? null)) return;
  running = waiting[0] ?? null;
  clearTimeout(watchdog);
  if (running) expectReply();
  if (running || cancelling) host.send({ number: ++number, ask: running?.ask ?? null });
}

function leave(job, cancelling) {
  if (waiting.includes(job)) waiting.splice(waiting.indexOf(job), 1);
  advance(cancelling);
}

export function receive(reply) {
  if (!running || reply?.number !== number) return;
  expectReply();
  if (reply.status) return running.onProgress?.(reply.status);
  if (reply.error) running.reject(new (reply.gone ? UploadGone : Error)(reply.error));
  else running.resolve(JSON.parse(reply.outcome));
  if (reply.speed) update({ speed: reply.speed });
  leave(running, false);
}

export function connectionFailed() {
  running?.reject(new Error(UNREACHABLE));
  leave(running, false);
}

const inputsOf = ({ size, settings, classes, negatives, region }) => ({
  size,
  settings,
  classes,
  negatives,
  region,
});

/** The outcome of counting `doc` on `photo`, with the boxes of `examples` if those are given. */
export function count(photo, doc, { examples, findExamples, urgent, signal, onProgress }) {
  return withUploads(examples ? [photo, examples.photo] : [photo], (path, examplesPath) => {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers();
    const borrowed = examples && { photo: examplesPath, document: inputsOf(examples.doc) };
    const job = {
      ask: { photo: path, document: inputsOf(doc), examples: borrowed, findExamples },
      onProgress,
      resolve,
      reject,
    };
    const abort = () => {
      reject(signal.reason);
      leave(job, true);
    };
    signal.addEventListener("abort", abort);
    waiting[urgent ? "unshift" : "push"](job);
    advance();
    return promise.finally(() => signal.removeEventListener("abort", abort));
  });
}
