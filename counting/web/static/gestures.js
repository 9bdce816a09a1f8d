// Mouse, pen and touch on a viewport: the wheel and two fingers navigate; one pointer uses a tool.

const DRAG_PIXELS = 4;
const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const between = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });

/** `press(event)` gives { move(point), release(point, dragged), abandon() }, or nothing to pan. */
export function addGestures(viewport, press = () => null) {
  const { element } = viewport;
  const pointers = new Map();
  let stroke = null;

  const abandon = () => {
    stroke?.action.abandon();
    stroke = null;
  };
  const drag = (from, to) => {
    const [before, after] = [viewport.toPhoto(from), viewport.toPhoto(to)];
    viewport.pan(before.x - after.x, before.y - after.y);
  };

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
    if (other) {
      drag(between(previous, other), between(event, other));
      viewport.zoom(gap(event, other) / (gap(previous, other) || 1), between(event, other));
    } else if (!stroke) {
      drag(previous, event);
    } else if ((stroke.dragged ||= gap(stroke.start, event) >= DRAG_PIXELS)) {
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
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    viewport.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
  return { abandon };
}
