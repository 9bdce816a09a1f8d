// Small helpers for the page's elements. Text always goes in as text, never as markup.

import { config } from "../model/config.js";
import { Refusal } from "../network/server.js";

/** @param {string} selector @returns {any} */
export const $ = (selector) => document.querySelector(`#counting ${selector}`);

/** @param {string} selector @returns {any[]} */
export const all = (selector) => [...document.querySelectorAll(`#counting ${selector}`)];

/** @param {string} tag @returns {any} */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Changes only what differs, so that screen readers do not repeat it. @param {string | Element} target @param {string} text */
export function setText(target, text) {
  const element = typeof target === "string" ? $(target) : target;
  if (element.textContent !== text) element.textContent = text;
}

/** Call `choose(value)` when a button with `data-<key>` inside `selector` is pressed. */
export function onChoice(selector, key, choose) {
  for (const button of all(`${selector} [data-${key}]`)) button.onclick = () => choose(button.dataset[key]);
}

export function markChoice(selector, key, value) {
  for (const button of all(`${selector} [data-${key}]`)) button.ariaPressed = button.dataset[key] === value;
}

/** Give a list one child for each key, in order, keeping those that it has. `build(key)` makes one. */
export function keepChildren(list, keys, build) {
  const known = new Map([...list.children].map((child) => [child.key, child]));
  if (String([...known.keys()]) !== String(keys))
    list.replaceChildren(...keys.map((key) => known.get(key) ?? Object.assign(build(key), { key })));
  return [...list.children];
}

/** @param {HTMLSelectElement} select @param {any[][]} choices each a value and its text */
export function fillSelect(select, choices, value) {
  if (select.dataset.choices !== String(choices))
    select.replaceChildren(...choices.map(([key, text]) => make("option", { value: key }, text)));
  select.dataset.choices = String(choices);
  if (select.value !== String(value)) select.value = String(value);
}

/** A Space's frame is as tall as the page, so there a dialog opens by its button. @param {HTMLDialogElement} dialog @param {HTMLElement} button */
export function showDialog(dialog, button) {
  const room = screen.availHeight * 0.7;
  if (window.parent !== window && innerHeight > screen.availHeight) {
    const top = Math.min(button.getBoundingClientRect().top - room / 2, innerHeight - room);
    Object.assign(dialog.style, { marginTop: `${Math.max(8, top)}px`, maxHeight: `${room}px` });
  }
  dialog.showModal();
}

/** @param {string | null} message */
export function showAlert(message) {
  const alert = $("#alert");
  if (message || alert.closest("dialog")) ($("dialog[open] > form") ?? $("header")).after(alert);
  $("#alert-text").textContent = message ?? "";
  alert.hidden = !message;
}

/** An event handler whose failure is shown to the person. Its button waits while it runs. @param {(event?: any) => any} action */
export const attempt = (action) => async (event) => {
  const button = event?.currentTarget instanceof HTMLButtonElement ? event.currentTarget : {};
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  showAlert(null);
  try {
    await action(event);
  } catch (error) {
    showAlert(error instanceof Refusal ? error.message : "That did not work. Your work is kept; try again.");
    if (!(error instanceof Refusal)) reportError(error);
  } finally {
    button.ariaBusy = "false";
  }
};

/** @param {Blob} blob @param {string} name */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A colour bar. @param {Element} element @param {{highest: number, power: number}} scale */
export function drawScale(element, { highest, power }) {
  const bar = make("i");
  const stops = config.colourTable.filter((_, index) => index % 15 === 0);
  bar.style.background = `linear-gradient(to right, ${stops.map((colour) => `rgb(${colour})`)})`;
  const ticks = [0, 0.5, 1].map((place) =>
    make("span", {}, Number((highest * place ** (1 / power)).toPrecision(2))),
  );
  element.replaceChildren(bar, ...ticks, make("small", {}, "objects per 100 × 100 px"));
}

const COUNTS = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const TIMES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} name */
export const stem = (name) => name.replace(/\.[a-z0-9]{2,8}$/i, "");
/** @param {number} count */
export const formatCount = (count) => COUNTS.format(count);
/** @param {number} size */
export const formatSize = (size) => size.toLocaleString("en", { maximumSignificantDigits: 3 });
/** @param {number} time */
export const formatTime = (time) => TIMES.format(time);
/** @param {number} many @param {string} noun */
export const plural = (many, noun) => `${formatCount(many)} ${noun}${many === 1 ? "" : "s"}`;
/** @param {number} seconds */
export const formatWait = (seconds) =>
  seconds < 90 ? `${Math.max(1, Math.round(seconds))} s` : `${Math.round(seconds / 60)} min`;
