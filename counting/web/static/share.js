// Links that open this work in another browser.

import { $, attempt, host, make } from "./dom.js";
import { openExample, opening, unpacked } from "./files.js";
import { post, postAbout } from "./server.js";
import { stored } from "./storage.js";
import { state } from "./store.js";
import { del, set, values } from "./vendor/idb-keyval.js";

/** This page's own address, which is right behind any proxy and inside a Space's frame. */
const linkTo = (query) => `${location.origin}${location.pathname}?${new URLSearchParams(query)}`;

/** The link to an example whose boxes are unchanged, which needs no storage. */
function exampleLink() {
  const { photo, doc } = state;
  const example = host.settings.examples.find((one) => one.name === photo.example);
  const marked =
    doc.region || [doc.negatives, doc.added, doc.removed, doc.panels].some((list) => list.length);
  if (!example || marked || JSON.stringify(doc.classes) !== JSON.stringify(example.classes)) return null;
  return linkTo({ example: example.name, ...doc.settings });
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

function sharedRow({ id, secret, expires, name }) {
  const remove = make("button", {}, "Delete");
  const until = `${host.settings.links.durable ? "until" : "at the latest until"} ${new Date(expires * 1000).toLocaleDateString(undefined, { dateStyle: "long" })}`;
  const row = linkRow(linkTo({ share: id }), `${name}, ${until}`, remove);
  remove.onclick = attempt(async () => {
    await post("delete_share", { link: id, secret });
    await stored("links", (store) => del(id, store));
    row.remove();
  });
  return row;
}

async function showDialog() {
  const [{ days, durable }, example] = [host.settings.links, exampleLink()];
  const lifetime = durable ? `for ${days} days` : `until this Space restarts, and at most ${days} days`;
  const local = ["127.0.0.1", "localhost"].includes(location.hostname)
    ? " This server is on your own computer, so the link opens only there."
    : "";
  $("#share-terms").textContent = example
    ? `This is a built-in example, so its link stores nothing and does not expire.${local}`
    : `Anyone with the link sees this photo and your work on it. A copy, without camera or location data, is kept ${lifetime}. You can delete it here.${local}`;
  $("#create-link").hidden = Boolean(example);
  const links = ((await stored("links", values)) ?? []).filter((link) => link.expires * 1000 > Date.now());
  $("#links").replaceChildren(
    ...(example ? [linkRow(example, "This example")] : []),
    ...links.reverse().map(sharedRow),
  );
  $("#share-dialog").showModal();
}

async function createLink() {
  const { photo, doc } = state;
  const link = { ...(await postAbout(photo, "share", { document: doc })), name: doc.name };
  $("#links").prepend(sharedRow(link));
  $("#links input").focus();
  await stored("links", (store) => set(link.id, link, store));
}

function settingsIn(query) {
  const number = (name, most) =>
    query.has(name) && query.get(name) >= 0 && query.get(name) <= most
      ? { [name]: Number(query.get(name)) }
      : {};
  const choice = (name, choices) =>
    Object.hasOwn(choices, query.get(name)) ? { [name]: query.get(name) } : {};
  const switches = ["ellipse", "threshold", "fixed_scale"]
    .filter((name) => query.has(name))
    .map((name) => [name, query.get(name) === "true"]);
  return {
    ...choice("method", host.settings.methods),
    ...choice("backbone", host.settings.backbones),
    ...number("k", 3),
    ...number("sensitivity", 1),
    ...Object.fromEntries(switches),
  };
}

/** Open what the address names. The address then loses it, so that a reload keeps the visitor's edits. */
export async function followLink() {
  const query = new URLSearchParams(location.search);
  if (query.has("share"))
    await opening(async () => unpacked(await post("open_share", { link: query.get("share") })));
  else await openExample(query.get("example"), settingsIn(query));
  history.replaceState(
    null,
    "",
    query.has("__theme") ? linkTo({ __theme: query.get("__theme") }) : location.pathname,
  );
}

export function startShare() {
  $("#show-share").onclick = attempt(showDialog);
  $("#create-link").onclick = attempt(createLink);
}
