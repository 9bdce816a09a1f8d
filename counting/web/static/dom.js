// Small helpers for the page's elements. Text always goes in as text, never as markup.

/** What Gradio hands over at start: `element`, `root`, `upload`, `send`, and Python's `settings`. */
export const host = {};

export const $ = (selector) => host.element.querySelector(selector);
export const all = (selector) => [...host.element.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function makeSvg(tag, attributes = {}) {
  return setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

/** Changes only what differs, so that screen readers do not repeat it. */
export function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/** Call `choose(value)` when a button with `data-<key>` inside `selector` is pressed. */
export function onChoice(selector, key, choose) {
  for (const button of all(`${selector} [data-${key}]`)) button.onclick = () => choose(button.dataset[key]);
}

export function markChoice(selector, key, value) {
  for (const button of all(`${selector} [data-${key}]`)) button.ariaPressed = button.dataset[key] === value;
}

export function showAlert(message) {
  const alert = $("#alert");
  ($("dialog[open] form") ?? $("header")).after(alert);
  $("#alert-text").textContent = message ?? "";
  alert.hidden = !message;
}

/** An event handler whose failure is shown to the person. Its button waits while it runs. */
export const attempt = (action) => async (event) => {
  const button = event?.currentTarget instanceof HTMLButtonElement ? event.currentTarget : {};
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  showAlert(null);
  try {
    await action(event);
  } catch (error) {
    showAlert(error.message);
  } finally {
    button.ariaBusy = false;
  }
};

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const stem = (name) => name.replace(/\.[^./]*$/, "");
export const formatCount = (count, decimals = 1) =>
  count.toLocaleString("en", { maximumFractionDigits: decimals });
export const formatWait = (seconds) =>
  seconds < 90 ? `${Math.max(1, Math.round(seconds))} s` : `${Math.round(seconds / 60)} min`;
