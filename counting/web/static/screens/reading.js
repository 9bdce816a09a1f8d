// The channel and frame to count. They appear only for files that have several.

import { config } from "../model/config.js";
import { withFrames } from "../model/edits.js";
import { entryOf, lenderOf, withEntry } from "../model/job.js";
import { edit, photo, state, subscribe, update } from "../model/store.js";
import { inputsOf, postAbout, Refusal } from "../network/server.js";
import { $, attempt, fillSelect, setText } from "./dom.js";

/** The file is read that way first, so that a choice that it refuses changes nothing. */
async function choose(changes) {
  const [entry, { work }] = [photo(), state];
  const reading = { ...entry.reading, ...changes, rules: config.blankJob.photos[0].reading.rules };
  const read = await postAbout(inputsOf(state.job, { ...entry, reading, size: null }), "inspect").finally(
    () => update(),
  );
  if (state.work.id === work.id && entryOf(state.job, entry.id))
    edit(withEntry(state.job, entry.id, { ...read, reading }));
}

function addFrames() {
  if (state.job.photos.length + photo().facts.frames > config.limits.photos)
    throw new Refusal(`A job can hold ${config.limits.photos} photos.`);
  edit(withFrames(state.job, photo()));
}

function draw() {
  const { facts, reading, file } = photo();
  const { channels, frames, frame_kind: kind } = facts;
  $("#channel").closest("label").hidden = !channels.length;
  $("#frame").closest("label").hidden = frames < 2;
  const asked = reading.channel ?? lenderOf(state.job, photo())?.reading.channel;
  const number =
    typeof asked === "string"
      ? channels.findIndex((name) => name.toLowerCase() === asked.toLowerCase()) + 1
      : asked;
  fillSelect(
    $("#channel"),
    [["", "All together"], ...channels.map((name, index) => [index + 1, name])],
    number || "",
  );
  const each = Array.from({ length: frames }, (_, index) => [index + 1, `${kind} ${index + 1}`]);
  fillSelect(
    $("#frame"),
    [["max", `Brightest of all ${frames}`], ...each],
    reading.frame ?? (kind === "slice" ? "max" : 1),
  );
  $("#add-frames").hidden = frames < 2 || state.job.photos.filter((other) => other.file === file).length > 1;
  setText("#add-frames", `Count each of the ${frames} ${kind}s`);
}

export function startReading() {
  $("#channel").onchange = attempt(({ target }) => {
    const [{ channels }, number] = [photo().facts, Number(target.value)];
    const name = channels[number - 1];
    // By name where that is clear, since other photos may hold their channels in another order.
    return choose({
      channel: name && channels.indexOf(name) === channels.lastIndexOf(name) ? name : number || null,
    });
  });
  $("#frame").onchange = attempt(({ target }) => choose({ frame: Number(target.value) || target.value }));
  $("#add-frames").onclick = attempt(addFrames);
  subscribe(() => {
    const facts = photo()?.facts;
    $("#reading").hidden = !facts || (!facts.channels.length && facts.frames < 2);
    if (!$("#reading").hidden) draw();
  });
}
