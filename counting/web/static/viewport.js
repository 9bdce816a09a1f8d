// A window on the photo. All viewports share one camera, so they zoom and pan together.

import { host, make, makeSvg, setAttributes } from "./dom.js";
import { previewOf, wantDetail } from "./previews.js";
import { state, update } from "./store.js";

const MOST_SCALE = 24; // screen pixels for one of the photo's
const camera = { zoom: 1, x: 0.5, y: 0.5 }; // its centre, as shares of the photo's sides

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function fitPhoto() {
  Object.assign(camera, { zoom: 1, x: 0.5, y: 0.5 });
  update();
}

function place(image, picture) {
  image.style.display = picture?.href ? "" : "none";
  if (!picture?.href) return;
  const [x, y, right, bottom] = picture.extent;
  setAttributes(image, { href: picture.href, x, y, width: right - x, height: bottom - y });
}

export class Viewport {
  constructor() {
    const image = (name) => makeSvg("image", { class: name, preserveAspectRatio: "none" });
    [this.photo, this.detail, this.overlay] = ["photo", "detail", "overlay"].map(image);
    [this.svg, this.shapes] = [makeSvg("svg", { "aria-hidden": true }), makeSvg("g", { fill: "none" })];
    [this.canvas, this.tag] = [make("canvas"), make("span", { className: "tag" })];
    this.svg.append(this.photo, this.detail, this.overlay, this.shapes);
    this.element = make("div", { className: "viewport" }, this.svg, this.canvas, this.tag);
    new ResizeObserver(() => update()).observe(this.element);
  }

  /** The part of the photo in view: its corner and size in photo pixels, and the magnification. */
  get view() {
    const { width, height } = this.element.getBoundingClientRect();
    const [photoWidth, photoHeight] = state.doc.size;
    const scale = Math.min(width / photoWidth, height / photoHeight) * 0.98 * camera.zoom;
    const [across, down] = [width / scale, height / scale];
    return {
      x: camera.x * photoWidth - across / 2,
      y: camera.y * photoHeight - down / 2,
      across,
      down,
      scale,
    };
  }

  toPhoto({ clientX, clientY }) {
    const [{ left, top }, { x, y, scale }] = [this.element.getBoundingClientRect(), this.view];
    return { x: x + (clientX - left) / scale, y: y + (clientY - top) / scale };
  }

  /** Move the camera by a distance in photo pixels. */
  pan(across, down) {
    const [view, [width, height]] = [this.view, state.doc.size];
    const within = (centre, seen) =>
      clamp(centre, Math.min(0.5, seen * 0.45), Math.max(0.5, 1 - seen * 0.45));
    camera.x = within(camera.x + across / width, view.across / width);
    camera.y = within(camera.y + down / height, view.down / height);
    update();
  }

  /** Zoom, keeping the photo still under the pointer `at`, or at the centre. */
  zoom(factor, at) {
    const before = at && this.toPhoto(at);
    camera.zoom = Math.max(1, camera.zoom * Math.min(factor, MOST_SCALE / this.view.scale));
    const after = at && this.toPhoto(at);
    this.pan(at ? before.x - after.x : 0, at ? before.y - after.y : 0);
  }

  zoomBy(step) {
    if (step === "fit") fitPhoto();
    else this.zoom(step === "in" ? 1.5 : 1 / 1.5);
  }

  /** `shapes(scale)` gives the SVG elements that lie over the photo. */
  draw({ overlay, shapes = () => [], dots, objectSize, tag = "" }) {
    if (!this.element.clientWidth || !this.element.clientHeight) return;
    const [view, size, preview] = [this.view, state.doc.size, previewOf(state.photo)];
    setAttributes(this.svg, { viewBox: [view.x, view.y, view.across, view.down].join(" ") });
    place(this.photo, { href: preview.href, extent: [0, 0, ...size] });
    place(this.detail, preview.detail);
    place(this.overlay, overlay);
    this.overlay.style.opacity = state.opacity;
    this.shapes.replaceChildren(...shapes(view.scale));
    this.tag.textContent = tag;
    this.drawDots(dots ?? [], objectSize, view);
  }

  sharpen() {
    const { x, y, across, down, scale } = this.view;
    if (scale) wantDetail(state.photo, state.doc.size, [x, y, x + across, y + down], scale);
  }

  /** Sure dots are solid, doubtful ones hollow, and added ones square. Each look is drawn once and copied. */
  drawDots(dots, objectSize, view) {
    const scale = view.scale * devicePixelRatio;
    Object.assign(this.canvas, { width: view.across * scale, height: view.down * scale });
    const radius = clamp((objectSize * view.scale) / 7, 2, 7) * devicePixelRatio;
    const [context, stamps] = [this.canvas.getContext("2d"), {}];
    for (const { x, y, label, confidence, source } of dots) {
      const style = source === "added" ? source : confidence < host.settings.sure ? "doubtful" : "sure";
      const stamp = (stamps[style + label] ??= dotStamp(style, host.settings.classColours[label], radius));
      context.drawImage(
        stamp,
        Math.round((x - view.x) * scale - stamp.width / 2),
        Math.round((y - view.y) * scale - stamp.width / 2),
      );
    }
  }
}

function dotStamp(style, colour, radius) {
  const half = Math.ceil(radius * 1.6) + 1;
  const stamp = new OffscreenCanvas(2 * half, 2 * half);
  const context = stamp.getContext("2d");
  if (style === "added") context.rect(half - radius, half - radius, 2 * radius, 2 * radius);
  else context.arc(half, half, radius, 0, 2 * Math.PI);
  Object.assign(context, {
    strokeStyle: "#000",
    fillStyle: colour,
    lineWidth: radius * (style === "doubtful" ? 0.95 : 0.6),
  });
  context.stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: radius * 0.45 });
  if (style === "doubtful") context.stroke();
  else context.fill();
  return stamp;
}
