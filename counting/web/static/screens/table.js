// The job's photos as a table that sorts and totals them.

import { countedPhotos, entryOf, methodOf, regionsOf } from "../model/job.js";
import { show, state, subscribe, update } from "../model/store.js";
import { countIn, tallyOf } from "../model/tally.js";
import { failureOf } from "../network/counter.js";
import { $, formatCount, keepChildren, make, setText } from "./dom.js";
import { TRUST } from "./learning.js";
import { drawThumbnail, makeThumbnail, progressOf } from "./strip.js";

const MOST_REGIONS = 12; // exports have them all
const order = { title: "", descending: false };
const names = new Intl.Collator(undefined, { numeric: true });

/** @param {Entry} entry */
function notesOf(entry) {
  const notes = [...entry.facts.notes, ...Object.values(entry.detections).flatMap((one) => one.notes)];
  return [tallyOf(state.job, entry) ? "" : failureOf(entry), ...new Set(notes)].filter(Boolean).join(" ");
}

/** @param {Entry} entry @param {string} name */
function countInRegion(entry, name) {
  const [detection, polygon] = [
    entry.detections[methodOf(state.job, entry)],
    regionsOf(state.job, entry)[name],
  ];
  return detection && polygon && countIn(state.job, entry, detection, polygon);
}

/** @returns {{title: string, read: (entry: Entry) => any, isNumber?: boolean, rank?: (entry: Entry) => number}[]} */
function columns() {
  const { job } = state;
  const classes = job.classes.length > 1 ? job.classes : [];
  return [
    { title: "Photo", read: (entry) => entry.name },
    { title: "Count", read: (entry) => tallyOf(job, entry)?.count, isNumber: true },
    ...classes.map((name, label) => ({
      title: `${name} `,
      read: (entry) => tallyOf(job, entry)?.counts[label],
      isNumber: true,
    })),
    ...Object.entries(job.regions)
      .slice(0, MOST_REGIONS)
      .map(([name]) => ({
        title: `In ${name}`,
        read: (entry) => countInRegion(entry, name),
        isNumber: true,
      })),
    {
      title: "Trust",
      read: (entry) => TRUST[tallyOf(job, entry)?.reliability],
      rank: (entry) => Object.keys(TRUST).indexOf(tallyOf(job, entry)?.reliability),
    },
    { title: "State", read: progressOf },
    { title: "Notes", read: notesOf },
  ];
}

/** @param {string} title */
function makeHeading(title) {
  const onclick = () => {
    Object.assign(order, { title, descending: order.title === title && !order.descending });
    update();
  };
  return make("th", {}, make("button", { className: "link", onclick }, title));
}

/** @param {string} id */
function makeRow(id) {
  const onclick = () => {
    show(id);
    $("#table-dialog").close();
  };
  return make(
    "tr",
    { onclick },
    make("td", {}, make("button", { className: "photo" }, makeThumbnail(), make("span"))),
  );
}

function draw() {
  const [shown, entries] = [columns(), countedPhotos(state.job)];
  const sorting = shown.find(({ title }) => title === order.title);
  if (sorting) {
    const compare = sorting.isNumber || sorting.rank ? (a, b) => (a ?? -1) - (b ?? -1) : names.compare;
    const key = sorting.rank ?? sorting.read;
    entries.sort((a, b) => compare(key(a), key(b)) * (order.descending ? -1 : 1));
  }
  const fill = (row, values) => {
    while (row.cells.length > values.length) row.deleteCell(-1);
    values.forEach((value, index) => {
      const cell = row.cells[index] ?? row.insertCell();
      cell.classList.toggle("number", Boolean(shown[index].isNumber));
      setText(
        cell.querySelector("button span:last-child") ?? cell,
        typeof value === "number" ? formatCount(value) : (value ?? "–"),
      );
    });
  };
  keepChildren(
    $("#table thead tr"),
    shown.map(({ title }) => title),
    makeHeading,
  ).forEach((heading, index) => {
    heading.ariaSort = heading.key === order.title ? (order.descending ? "descending" : "ascending") : "none";
    heading.classList.toggle("number", Boolean(shown[index].isNumber));
  });
  for (const row of keepChildren(
    $("#table tbody"),
    entries.map(({ id }) => id),
    makeRow,
  )) {
    const entry = entryOf(state.job, row.key);
    fill(
      row,
      shown.map(({ read }) => read(entry)),
    );
    drawThumbnail(row.querySelector(".thumbnail"), entry);
  }
  const sum = (read) => entries.reduce((total, entry) => total + (read(entry) ?? 0), 0);
  fill(
    $("#table tfoot tr"),
    shown.map(({ read, isNumber }, index) => (isNumber ? sum(read) : index ? "" : "Total")),
  );
}

export function startTable() {
  subscribe(() => $("#table-dialog").open && draw());
}
