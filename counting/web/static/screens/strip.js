// The job's photos beside the editor, and what can be done with the shown one. They appear with a second photo.

import { dotMethod } from "../model/config.js";
import { withOwnSettings, withoutPhoto } from "../model/edits.js";
import {
  canCount,
  countedPhotos,
  entryOf,
  hasBoxes,
  hasOwnSettings,
  regionOf,
  withEntry,
} from "../model/job.js";
import { edit, editPhoto, photo, show, state, subscribe, update } from "../model/store.js";
import { tallyOf, totalOf } from "../model/tally.js";
import { activity, counting, failureOf, retry } from "../network/counter.js";
import { previewOf, thumbnailOf } from "../network/previews.js";
import { $, formatCount, keepChildren, make, plural, setText } from "./dom.js";

const inView = new Set();
const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) inView[isIntersecting ? "add" : "delete"](target);
  update();
});

/** A picture that `drawThumbnail` fills once it scrolls into view. */
export function makeThumbnail() {
  const frame = make("span", { className: "thumbnail" }, make("img", { alt: "", hidden: true }));
  watcher.observe(frame);
  return frame;
}

/** @param {any} frame @param {Entry} entry */
export function drawThumbnail(frame, entry) {
  const href = inView.has(frame) && thumbnailOf(entry);
  if (href && frame.firstChild.src !== href) Object.assign(frame.firstChild, { src: href, hidden: false });
}

/** How far a photo has come, in a word or two. @param {Entry} entry */
export function progressOf(entry) {
  if (entry.only_lends) return "Examples only";
  if (entry.checked) return "Checked";
  const tally = tallyOf(state.job, entry);
  if (tally) return entry.corrections.length ? "Corrected" : hasBoxes(entry) ? "Has boxes" : "Counted";
  if (failureOf(entry)) return "Failed";
  if (counting.running?.id === entry.id) return "Counting…";
  return canCount(state.job, entry, dotMethod()) ? "Waiting" : "Needs a box";
}

/** @param {string} id */
const makeCard = (id) =>
  make(
    "button",
    { onclick: () => show(id) },
    makeThumbnail(),
    make("b"),
    make("span", { className: "state" }),
    make("span", { className: "name" }),
  );

let scrolledTo = "";

function drawCards() {
  const { job } = state;
  keepChildren(
    $("#cards"),
    job.photos.map(({ id }) => id),
    makeCard,
  ).forEach((card, index) => {
    const [entry, [frame, count, status, name]] = [job.photos[index], card.children];
    const tally = tallyOf(job, entry);
    drawThumbnail(frame, entry);
    setText(count, tally ? formatCount(tally.count) : "–");
    setText(status, tally?.dots && tally.reliability === "low" ? "Unsure" : progressOf(entry));
    setText(name, entry.name.split("/").at(-1));
    if (card.title !== entry.name) card.title = entry.name;
    if (card.dataset.state !== status.textContent) card.dataset.state = status.textContent;
    if (card.ariaCurrent !== String(entry.id === state.current))
      card.ariaCurrent = entry.id === state.current;
    if (entry.id !== state.current || scrolledTo === entry.id) return;
    scrolledTo = entry.id;
    card.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (card.parentNode.contains(document.activeElement)) card.focus();
  });
}

function drawTotal() {
  const { count, counted, photos } = totalOf(state.job);
  const failed = countedPhotos(state.job).filter(
    (entry) => !tallyOf(state.job, entry) && failureOf(entry),
  ).length;
  const unfinished = counted + failed < photos && (counted > 0 || Boolean(state.job.lender));
  setText("#job-total", counted ? formatCount(count) : "–");
  setText(
    "#job-summary",
    counted === photos ? `in ${plural(photos, "photo")}` : `in ${counted} of ${plural(photos, "photo")}`,
  );
  const checked = state.job.photos.filter((entry) => entry.checked).length;
  setText("#job-checked", checked ? `${checked} checked` : "");
  Object.assign($("#job-progress"), { hidden: !unfinished, value: (counted + failed) / photos });
  $("#job-pause").hidden = !unfinished || activity.paused;
  $("#job-resume").hidden = unfinished ? !activity.paused && !state.passive : !failed;
  setText("#job-resume", unfinished ? "Count the rest" : "Try again");
}

function drawShown() {
  const [{ job }, entry] = [state, photo()];
  setText("#photo-name", entry.name);
  Object.assign($("#checked"), { checked: entry.checked, disabled: !entry.detections[dotMethod()] });
  setText("#checked + span", `I have checked this ${regionOf(job, entry) ? "region" : "photo"}`);
  $("#own-settings").checked = hasOwnSettings(entry);
  $("#lend").hidden = !hasBoxes(entry) || job.lender === entry.id;
  $("#include").hidden = !entry.only_lends;
  $("#remove-photo").hidden = !entry.only_lends && countedPhotos(job).length === 1;
  const next = job.photos[job.photos.indexOf(entry) + 1];
  if (next?.size && entry.size && previewOf(entry).href) previewOf(next); // so that stepping is instant
}

/** The first after the shown one, round to itself, that a person has yet to check. */
function nextUnchecked() {
  const [{ photos }, after] = [state.job, state.job.photos.indexOf(photo()) + 1];
  const isDue = (entry) => !entry.checked && !entry.only_lends && !failureOf(entry);
  return [...photos.slice(after), ...photos.slice(0, after)].find(isDue);
}

function drawNext() {
  const [entry, next] = [photo(), nextUnchecked()];
  const isSettled = entry.checked || entry.only_lends || Boolean(failureOf(entry));
  const unsettled = next === entry ? "Checked, finish" : "Checked, next";
  setText("#next-photo", isSettled ? (next ? "Next to check" : "See the totals") : unsettled);
  $("#next-photo").disabled = !isSettled && !entry.detections[dotMethod()];
}

/** @param {MouseEvent} event */
function checkAndGoOn({ detail }) {
  if (detail > 1) return; // a double click would vouch for a photo that nobody has seen
  if (!photo().checked && !photo().only_lends && photo().detections[dotMethod()])
    editPhoto({ checked: true });
  const next = nextUnchecked();
  if (next) show(next.id);
  else $("[data-shows=table]").click();
}

function removePhoto() {
  const [{ job }, entry] = [state, photo()];
  const neighbour = job.photos[job.photos.indexOf(entry) + 1] ?? job.photos.at(-2);
  const lends = job.lender === entry.id && entry.only_lends;
  if (lends && !confirm("The other photos are counted with this one's boxes. Remove it anyway?")) return;
  edit(withoutPhoto(job, entry));
  if (!entryOf(state.job, entry.id)) show(neighbour.id);
}

export function startStrip() {
  $("#checked").onchange = ({ target }) => {
    const job = withEntry(state.job, state.current, { checked: target.checked });
    edit(job.photos.some(({ checked }) => checked) ? job : { ...job, lesson: null });
  };
  $("#own-settings").onchange = ({ target }) => edit(withOwnSettings(state.job, photo(), target.checked));
  $("#next-photo").onclick = checkAndGoOn;
  $("#lend").onclick = () => edit({ ...state.job, lender: state.current });
  $("#include").onclick = () => editPhoto({ only_lends: false });
  $("#remove-photo").onclick = removePhoto;
  $("#job-resume").onclick = retry;
  $("#job-pause").onclick = () => {
    activity.paused = true;
    update();
  };
  subscribe(() => {
    const many = !state.welcome && state.job.photos.length > 1;
    $("#strip").hidden = $("#among-many").hidden = $("#next-photo").hidden = !many;
    $("#photo-section").hidden = !many && (state.welcome || !regionOf(state.job, photo()));
    if (!$("#photo-section").hidden) drawShown();
    if (!many || state.draft) return;
    drawCards();
    drawTotal();
    drawNext();
  });
}
