// How far to trust the count, and what corrections and checked photos have taught.

import { dotMethod } from "../model/config.js";
import { isMany, withEntry } from "../model/job.js";
import { photo, reedit, state, subscribe, update } from "../model/store.js";
import { tallyOf, totalOf } from "../model/tally.js";
import { $, formatCount, plural, setText } from "./dom.js";
import { showsDots } from "./editor.js";

export const TRUST = { low: "Unsure", fair: "Roughly right", high: "Likely right" };
const ADVICE = {
  high: "",
  fair: "Check the doubtful ones to make sure.",
  low: "Check the doubtful ones, or box the part that stands out most, such as heads in a crowd.",
};

function followedInWords() {
  const verbs = { removed: "removed", added: "added", reclassed: "changed the class of" };
  const parts = Object.entries(state.followed ?? {})
    .filter(([, dots]) => dots.length)
    .map(([kind, dots]) => `${verbs[kind]} ${formatCount(dots.length)}`);
  return parts.length ? `Also ${parts.join(" and ")} like ${state.teachers.length > 1 ? "them" : "it"}.` : "";
}

function lessonInWords() {
  const [{ lesson }, before] = [state.job, state.beforeLesson];
  if (!lesson) return "";
  const [now, learnt] = [totalOf(state.job), `Learnt from ${plural(lesson.photos, "checked photo")}`];
  if (!before || before.counted !== now.counted || !isMany(state.job)) return `${learnt}.`;
  if (before.count === now.count) return `${learnt}; the total did not change.`;
  return `${learnt}: the total went from ${formatCount(before.count)} to ${formatCount(now.count)}.`;
}

function keepOnlyOwn() {
  const corrections = photo().corrections.map((one) =>
    state.teachers.includes(one) ? { ...one, teaches: false } : one,
  );
  reedit(withEntry(state.job, state.current, { corrections }));
}

function draw() {
  const detection = showsDots() && photo()?.detections[dotMethod()];
  const tally = detection && tallyOf(state.job, photo(), detection);
  $("#trust").hidden = !tally;
  $("#followed").hidden = !tally || !followedInWords();
  $("#learning").closest("label").hidden =
    !tally || !(photo().corrections.length || ["dot", "erase", "class"].includes(state.tool));
  setText("#lesson", tally ? lessonInWords() : "");
  if (!tally) return;
  const { checked } = photo();
  $("#trust").dataset.level = tally.reliability;
  setText("#trust b", checked ? "Checked." : `${TRUST[tally.reliability]}.`);
  setText("#trust span", ADVICE[tally.reliability]);
  $("#show-sheet").hidden = checked || !detection.looks;
  setText("#followed span", followedInWords());
  $("#learning").checked = state.learning;
}

export function startLearning() {
  $("#keep-own").onclick = keepOnlyOwn;
  $("#learning").onchange = ({ target }) => update({ learning: target.checked });
  subscribe(draw);
}
