// Links that open this work in another browser.

import { config } from "../model/config.js";
import { isMany, narrowedTo } from "../model/job.js";
import { isFiltered } from "../model/measures.js";
import { photo, state } from "../model/store.js";
import { totalOf } from "../model/tally.js";
import { unpackProject } from "../network/projects.js";
import { HUB, post, withUploads } from "../network/server.js";
import { forgetLink, keepLink, listLinks } from "../storage/database.js";
import { $, all, attempt, formatCount, formatTime, make, plural, setText, showAlert } from "./dom.js";
import { exampleBoxes, exampleWork } from "./files.js";
import { opening } from "./navigation.js";

/** A Space's page on the Hub, whose frame brings a visitor's GPU quota, or else this page's own address. */
function linkTo(query) {
  const page = config.space ? `${HUB}/spaces/${config.space}` : location.origin + location.pathname;
  return `${page}?${new URLSearchParams(query)}`;
}

/** The link to an example whose boxes are unchanged, which needs no storage. */
function exampleLink() {
  const [{ work, job }, entry] = [state, photo()];
  const example = config.examples.find((one) => one.name === work.example);
  const isMarked =
    job.region || Object.keys(job.regions).length || isFiltered(job) || job.measuring.pixel_size;
  if (!example || isMarked || job.photos.length > 1 || entry.corrections.length || entry.panels.length)
    return null;
  const drawn = (boxes, classes) => JSON.stringify([boxes.map(({ box, label }) => [box, label]), classes]);
  const same =
    drawn(entry.boxes, job.classes) ===
    drawn(
      exampleBoxes(example),
      example.classes.map(({ name }) => name),
    );
  return same ? linkTo({ example: example.name, ...job.settings }) : null;
}

function linkRow(url, caption, ...buttons) {
  const field = make("input", {
    type: "text",
    readOnly: true,
    value: url,
    ariaLabel: "Link",
    onfocus: () => field.select(),
  });
  const copy = make("button", {}, "Copy");
  copy.onclick = async () => {
    field.select();
    const copied = await navigator.clipboard?.writeText(url).then(
      () => true,
      () => false,
    );
    copy.textContent = copied ? "Copied" : "Press Ctrl+C";
  };
  return make(
    "div",
    { className: "row" },
    make("p", { className: "muted" }, caption),
    field,
    copy,
    ...buttons,
  );
}

function sharedRow({ id, secret, expires, name, count }) {
  const remove = make("button", {}, "Delete");
  const made = formatTime((expires - config.links.days * 86_400) * 1000);
  const until = new Date(expires * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });
  const about = [
    name,
    typeof count === "number" && `count ${formatCount(count)}`,
    `made ${made}`,
    `${config.links.durable ? "" : "at the latest "}until ${until}`,
  ];
  const row = linkRow(linkTo({ share: id }), about.filter(Boolean).join(" · "), remove);
  remove.onclick = attempt(async () => {
    await post("delete_share", { link: id, secret });
    await forgetLink(id).catch(() => {}); // it was never kept
    row.remove();
  });
  return row;
}

async function drawDialog() {
  const [{ days, durable }, example, many] = [config.links, exampleLink(), isMany(state.job)];
  const lifetime = durable ? `for ${days} days` : `until this Space restarts, and at most ${days} days`;
  const local = ["127.0.0.1", "localhost"].includes(location.hostname)
    ? " This server is on your own computer, so the link opens only there."
    : "";
  const terms = example
    ? "This is a built-in example, so its link stores nothing and does not expire."
    : `Anyone with the link sees the photo, its file's name and your work on it, and any photo whose boxes it uses. A copy, without camera or location data, is kept ${lifetime}. You can delete it here.`;
  setText("#share-terms", terms + local);
  $("#create-link").hidden = Boolean(example);
  setText("#create-link", many ? "Link to this photo" : "Create a link");
  $("#create-job-link").hidden = !many;
  setText("#create-job-link", `Link to all ${plural(totalOf(state.job).photos, "photo")}`);
  $("#links").replaceChildren(...(example ? [linkRow(example, "This example")] : []));
  const links = (await listLinks().catch(() => [])).filter((link) => link.expires * 1000 > Date.now());
  $("#links").append(...links.sort((a, b) => b.expires - a.expires).map(sharedRow));
}

/** @param {Job} record */
async function createLink(record) {
  const made = await withUploads(
    record,
    record.photos.filter(({ size }) => size),
    (job) => post("share", { job }),
  );
  const { count, counted } = totalOf(record);
  const link = { ...made, name: record.name, count: counted ? count : null };
  $("#links").prepend(sharedRow(link));
  $("#links input").focus();
  await keepLink(link).catch(() =>
    showAlert("This browser cannot remember the link, so it can be deleted only until you close this."),
  );
}

/** Those that are valid. @param {URLSearchParams} query */
function settingsIn(query) {
  const allowed = {
    method: Object.keys(config.methods),
    backbone: Object.keys(config.backbones),
    k: config.levels,
  };
  const given = Object.entries(config.blankJob.settings).filter(([name]) => query.has(name));
  const values = given.map(([name, usual]) => {
    const text = query.get(name);
    return [name, { string: text, boolean: text === "true", number: Number(text) }[typeof usual]];
  });
  return Object.fromEntries(
    values.filter(([name, value]) => allowed[name]?.includes(value) ?? (value >= 0 && value <= 1)),
  );
}

export const hasLink = () => /[?&](share|example)=/.test(location.search);

/** Open what the address names. The address then loses it, so that a reload keeps the visitor's edits. */
export async function followLink() {
  const query = new URLSearchParams(location.search);
  const shared = async () =>
    unpackProject(await post("open_share", { link: query.get("share") }), "This link");
  await opening(query.has("share") ? shared : () => exampleWork(query.get("example"), settingsIn(query)), {
    replacing: true,
  });
  const theme = query.has("__theme") ? `?${new URLSearchParams({ __theme: query.get("__theme") })}` : "";
  history.replaceState(history.state, "", location.pathname + theme);
  if (config.space && window.parent !== window) window.parent.postMessage({ queryString: theme }, HUB);
}

export function startShare() {
  for (const button of all("[data-shows=share]")) button.addEventListener("click", drawDialog);
  $("#create-link").onclick = attempt(() => createLink(narrowedTo(state.job, photo())));
  $("#create-job-link").onclick = attempt(() => createLink(state.job));
}
