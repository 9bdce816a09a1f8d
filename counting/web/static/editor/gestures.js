// Mouse, pen and touch on a viewport: the wheel and two fingers navigate; one pointer uses a tool.

import { isZoomed } from "./viewport.js";

/** In screen pixels: how near counts as on something, and how far a click may slip. */
export const GRAB_PIXELS = { mouse: 8, pen: 10, touch: 14 };
const SCROLL_STEEPNESS = 3; // a finger that sets off this much more down than across is scrolling
const HOLD_MS = 350; // unless it rested first

const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const between = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });

/** @param {PointerEvent} event */
export const grabPixels = (event) => GRAB_PIXELS[event.pointerType] ?? GRAB_PIXELS.mouse;

/** @param {PointerEvent} start @param {PointerEvent} event */
const isScrolling = (start, event) =>
  event.pointerType === "touch" &&
  event.timeStamp - start.timeStamp < HOLD_MS &&
  Math.abs(event.clientY - start.clientY) > SCROLL_STEEPNESS * Math.abs(event.clientX - start.clientX);

/**
 * `press(event)` gives { move(point), release(point, dragged), abandon(), holds }, or nothing to pan.
 * In a viewport that lies in a scrolling list, the wheel and a swipe scroll until it is zoomed.
 * @param {import("./viewport.js").Viewport} viewport
 */
export function addGestures(viewport, { press = (_event) => null, inList = false }) {
  const { element } = viewport;
  const pointers = new Map();
  let stroke = null;

  const abandon = () => {
    stroke?.action.abandon();
    stroke = null;
  };
  const drag = (from, to) => {
    const [before, after] = [viewport.toPhoto(from), viewport.toPhoto(to)];
    viewport.pan(before[0] - after[0], before[1] - after[1]);
  };
  const scroll = (from, to) => (element.closest("dialog") ?? window).scrollBy(0, from.screenY - to.screenY);

  element.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    abandon();
    const action = pointers.size === 1 && event.button === 0 && press(event);
    if (action) stroke = { action, start: event, dragged: false };
  });

  element.addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (stroke && !stroke.dragged && gap(stroke.start, event) > grabPixels(event)) {
      stroke.dragged = true;
      if (!stroke.action.holds && isScrolling(stroke.start, event)) abandon();
    }
    if (other) {
      drag(between(previous, other), between(event, other));
      viewport.zoom(gap(event, other) / (gap(previous, other) || 1), between(event, other));
    } else if (!stroke) {
      (event.pointerType === "touch" && !isZoomed() ? scroll : drag)(previous, event);
    } else if (stroke.dragged) {
      stroke.action.move(viewport.toPhoto(event));
    }
  });

  element.addEventListener("pointerup", (event) => {
    pointers.delete(event.pointerId);
    stroke?.action.release(viewport.toPhoto(event), stroke.dragged);
    stroke = null;
  });

  element.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    abandon();
  });

  const onWheel = (event) => {
    if (inList && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const isPinch = event.ctrlKey && Math.abs(pixels) < 50;
    viewport.zoom(Math.exp(-pixels * (isPinch ? 0.01 : 0.002)), event);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
  return { abandon };
}
