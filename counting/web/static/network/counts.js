// One count, through Gradio's HTTP API. Gradio's own client would reload the page after a lost connection.

import { newId } from "../model/config.js";
import { update } from "../model/store.js";
import { asJson, HUB, lost, post, Refusal, request, UploadGone, withUploads } from "./server.js";

const ENDPOINT = "gradio_api/call/page_count";
const SILENCE_MS = 45_000;

/** In a Space's frame, the Hub's page says whose GPU quota to use. Gradio has asked whether it can. */
function quotaHeaders() {
  if (!("supports_zerogpu_headers" in window)) return {};
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    window.parent.postMessage("zerogpu-headers", HUB, [port2]);
  });
}

/** The name and data of each server-sent event. @param {Response} response */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    clearTimeout(silence);
    if (value === undefined) return;
    const events = (unread + value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [name, data] = event.split("\n").map((line) => line.slice(line.indexOf(" ") + 1));
      yield [name, JSON.parse(data)];
    }
  }
}

async function follow(ask, signal, onProgress) {
  const headers = { "X-Gradio-User": "app", ...(await quotaHeaders()) };
  const started = await request(ENDPOINT, { ...asJson({ data: [ask] }, headers), signal });
  const { event_id: event } = await started.json();
  for await (const [name, data] of eventsOf(await request(`${ENDPOINT}/${event}`, { signal }))) {
    if (name === "error") throw new Refusal("The server could not finish this count. Your work is kept.");
    const reply = data?.[0] ?? {};
    if (reply.error) throw new (reply.gone ? UploadGone : Refusal)(reply.error);
    if (reply.status) onProgress(reply.status, reply.points);
    if (!reply.entry) continue;
    update({ speed: reply.speed });
    return JSON.parse(reply.entry);
  }
  signal.throwIfAborted();
  throw lost();
}

/**
 * Count a job's first photo. Gives its `size`, `facts` and `detections`.
 * @param {Job} record @param {object} options @param {Job[]} next those that will be asked after it
 * @param {AbortSignal} signal @param {(status: Progress, points: Point[]) => void} onProgress
 * @returns {Promise<Partial<Entry>>}
 */
export const count = (record, options, next, signal, onProgress) =>
  withUploads(
    record,
    [record, ...next].flatMap(({ photos }) => photos),
    (job) => {
      const upcoming = next.map((one) => ({ ...job, record: one }));
      signal.throwIfAborted();
      const ticket = newId();
      const cancel = () => post("cancel", { ticket }).catch(() => {});
      signal.addEventListener("abort", cancel);
      return follow({ ...job, ...options, upcoming, ticket }, signal, onProgress).finally(() =>
        signal.removeEventListener("abort", cancel),
      );
    },
  );
