// The jobs that this browser keeps, and warnings when it cannot.

import { photo, state, subscribe, update } from "../model/store.js";
import { thumbnailOf } from "../network/previews.js";
import { deleteJob, listJobs, readThumbnail } from "../storage/database.js";
import { announce, saving } from "../storage/saving.js";
import { $, attempt, formatCount, formatTime, make, plural, setText, showAlert } from "./dom.js";
import { close, opening } from "./navigation.js";

const ON_THE_WELCOME = 3;
const TROUBLES = {
  full: "This browser's storage is full, so your latest changes are not kept. Save a project, or delete some recent work.",
  refused: "This browser is not keeping your work. Save a project before you leave the page.",
};

async function remove({ id, job }) {
  if (!confirm(`Delete “${job.name}”, with its photos and corrections, from this browser?`)) return;
  if (state.work?.id === id) close();
  await deleteJob(id);
  announce();
}

function makeRow(heading) {
  const { id, job, count, counted, photos, time, thumbnail } = heading;
  const image = make("img", { alt: "", hidden: true, onload: () => URL.revokeObjectURL(image.src) });
  readThumbnail(id, thumbnail).then(
    (blob) => blob && Object.assign(image, { src: URL.createObjectURL(blob), hidden: false }),
  );
  const size = photos > 1 ? `${counted < photos ? `${counted} of ` : ""}${plural(photos, "photo")}, ` : "";
  const open = attempt(async () => {
    $("#recent-dialog").close();
    if (state.work?.id === id) update({ welcome: false });
    else await opening(async () => id);
  });
  const text = make(
    "span",
    {},
    make("b", {}, job.name),
    make("span", { className: "muted" }, size + formatTime(time)),
  );
  const total = make("output", {}, counted ? formatCount(count) : "–");
  return make(
    "div",
    { className: "job" },
    make("button", { onclick: open }, make("span", { className: "thumbnail" }, image), text, total),
    make("button", { ariaLabel: `Delete ${job.name}`, onclick: attempt(() => remove(heading)) }, "Delete"),
  );
}

async function drawLists() {
  const jobs = await listJobs().catch(() => []);
  $("#show-recent").hidden = $("#welcome-recent").hidden = !jobs.length;
  $("#no-recent").hidden = jobs.length > 0;
  $("#recent").replaceChildren(...($("#recent-dialog").open ? jobs : []).map(makeRow));
  $("#welcome-recent .list").replaceChildren(
    ...jobs.slice(0, state.welcome ? ON_THE_WELCOME : 0).map(makeRow),
  );
}

function drawBanner() {
  const away = state.offline
    ? "The connection is lost. Your work is kept, and counting resumes by itself."
    : "";
  $("#banner").hidden = !saving.trouble && !away;
  $("#banner button").hidden = !saving.trouble || !state.job;
  setText("#banner span", TROUBLES[saving.trouble] ?? away);
  if (saving.copied)
    showAlert(
      "Another tab changed this work at the same time, so this tab now has its own copy. Both are in Recent work.",
    );
  saving.copied = false;
}

export function startRecent() {
  let drawn = "";
  subscribe(() => {
    drawBanner();
    if (photo()) thumbnailOf(state.job.photos[0]);
    const isShown = state.welcome || $("#recent-dialog").open;
    const key = [
      state.welcome,
      $("#recent-dialog").open,
      isShown || $("#show-recent").hidden ? saving.changes : 0,
    ].join();
    if (key !== drawn) drawLists();
    drawn = key;
  });
}
