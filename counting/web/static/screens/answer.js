// The count in large type, with how it came about.

import { config, dotMethod } from "../model/config.js";
import { withRegion, withSensitivity } from "../model/edits.js";
import { canCount, hasBoxes, lenderOf, methodOf, regionOf, sensitivityOf } from "../model/job.js";
import { edit, photo, state, subscribe, update } from "../model/store.js";
import { tallyOf } from "../model/tally.js";
import {
  activity,
  CANCELLED,
  cancel,
  counting,
  expectedSeconds,
  failureOf,
  findExamples,
  findingFailure,
  needsConsent,
  retry,
} from "../network/counter.js";
import { $, formatCount, formatWait, setText } from "./dom.js";

const shownDetection = () => photo().detections[state.settings.method];
const isWanted = () =>
  !shownDetection() && (!photo().size || canCount(state.job, photo(), state.settings.method));

function progressNow() {
  const [{ running }, { finding }] = [counting, activity];
  return running?.id === state.current && !running.panel && (isWanted() || finding === state.current)
    ? running.progress
    : null;
}

/** Why a wanted count is not running, and the button that would start it. */
function haltOf() {
  const failure = failureOf(photo(), state.settings.method);
  if (activity.finding === state.current && findingFailure()) return { message: findingFailure() };
  if (!isWanted()) return null;
  if (failure === CANCELLED) return { message: failure, action: "Count again" };
  if (failure) return { message: failure, action: "Try again", failed: true };
  if (state.offline) return { message: "Waiting for the server…" };
  if (state.passive) return { message: "Another tab is at work on this.", action: "Count here" };
  if (!needsConsent()) return null;
  const action = `Count (about ${formatWait(expectedSeconds(state.settings))})`;
  return { message: "These settings are slow on this server.", action };
}

function summaryOf(tally) {
  if (!tally) {
    const borrows = lenderOf(state.job, photo());
    return borrows
      ? `${config.methods[state.settings.method].title} needs a box on this photo.`
      : "Draw a box around one to three of the things to count.";
  }
  const time = `in ${shownDetection().seconds.toFixed(2)} s`;
  if (!tally.dots) return `estimated ${time}`;
  const leftOut = tally.unfiltered.length - tally.count;
  if (leftOut) return `of ${tally.unfiltered.length}; your limits leave out ${leftOut}`;
  if (photo().corrections.length && (tally.added || tally.removed))
    return `found ${tally.found}, added ${tally.added}, removed ${tally.removed}`;
  const doubtful = tally.dots.filter((dot) => dot.confidence < config.sure).length;
  return doubtful && !photo().checked ? `found, ${doubtful} of them doubtful (hollow dots)` : `found ${time}`;
}

function notes() {
  const [{ job, settings }, entry, detection] = [state, photo(), shownDetection()];
  const { title, needsBoxes, tellsKindsApart, options } = config.methods[settings.method];
  const lender = tellsKindsApart && lenderOf(job, entry);
  const unboxed = job.classes.filter(
    (_, label) => !(lender || entry).boxes.some((one) => one.label === label),
  );
  const standing = methodOf(job, entry) !== settings.method && tallyOf(job, entry);
  const isCut = needsBoxes && !tellsKindsApart;
  return [
    ...entry.facts.notes,
    ...(detection?.notes ?? []),
    lender && `Counted with the boxes on ${lender.name}.`,
    detection?.weights?.name &&
      `Counted with the weights ${detection.weights.name}; a recount here uses the usual ones.`,
    tellsKindsApart &&
      detection &&
      unboxed.length &&
      job.classes.length > 1 &&
      `No box shows ${unboxed.join(" or ")} yet.`,
    standing && `Tables and exports keep this photo's own count, ${formatCount(standing.count)}.`,
    isCut &&
      new Set(entry.boxes.map(({ label }) => label)).size > 1 &&
      `${title} uses only the first class's boxes; the faded ones are left out.`,
    isCut && detection && "In the grey border, an object's box would not fit inside the photo.",
    options.includes("backbone") &&
      config.backbones[settings.backbone].licence.includes("NC") &&
      "This backbone's licence forbids commercial use.",
  ]
    .filter(Boolean)
    .join(" ");
}

function draw() {
  const [{ job, settings }, entry] = [state, photo()];
  const tally = job && !state.opening && tallyOf(job, entry, shownDetection() ?? null);
  const [progress, halt] = job ? [progressNow(), haltOf()] : [];
  setText("#count", tally ? formatCount(tally.count) : progress || state.opening ? "…" : "–");
  const usual = () => (job ? summaryOf(tally) : "Open a photo to begin.");
  setText("#summary", state.opening || (progress ? `${progress.stage}…` : (halt?.message ?? usual())));
  setText("#notes", job ? notes() : "");
  $("#summary").classList.toggle("failed", Boolean(halt?.failed));
  $("#status").hidden = !(progress && "total" in progress); // from the server's first report, so quick counts do not flicker
  if (progress?.total > 1) $("#progress").value = progress.done / progress.total;
  else $("#progress").removeAttribute("value");
  $("#count-now").hidden = !halt?.action;
  setText("#count-now", halt?.action ?? "");
  const { needsBoxes, givesDots } = config.methods[settings.method];
  const hasExamples = job && canCount(job, entry, dotMethod());
  $("#find-examples").hidden =
    !entry?.size || Boolean(progress) || (needsBoxes && (!givesDots || hasExamples || Boolean(tally)));
  $("#clear-region").hidden = !job || !regionOf(job, entry);
  $("#sensitivity-row").hidden = !givesDots || !(hasExamples || tally);
  if (job) $("#sensitivity").value = sensitivityOf(job, entry);
}

export function startAnswer() {
  $("#sensitivity").oninput = ({ target }) =>
    edit(withSensitivity(state.job, photo(), target.valueAsNumber), "sensitivity");
  $("#sensitivity").onchange = () => update({ gesture: "" });
  $("#clear-region").onclick = () => edit(withRegion(state.job, photo(), null));
  $("#cancel").onclick = cancel;
  $("#count-now").onclick = retry;
  $("#find-examples").onclick = () => {
    const replaces = hasBoxes(photo()) && photo().boxes.some(({ label }) => label === state.label);
    if (!replaces || confirm("Replace the boxes that you drew with ones that are found for you?"))
      findExamples();
  };
  subscribe(draw);
}
