// A window on the photo. All viewports share one camera, so they zoom and pan together.

import { clamp } from "../model/geometry.js";
import { photo, state, update } from "../model/store.js";
import { previewOf, wantDetail } from "../network/previews.js";
import { drawDots, drawShapes } from "./dots.js";
import { makeSvg, setAttributes } from "./svg.js";

const MOST_SCALE = 24; // screen pixels for one of the photo's
const camera = { zoom: 1, x: 0.5, y: 0.5 }; // its centre, as shares of the photo's sides

export const isZoomed = () => camera.zoom > 1.01;

export function fitPhoto() {
  Object.assign(camera, { zoom: 1, x: 0.5, y: 0.5 });
  update();
}

/** @param {SVGElement} image @param {{href?: string, extent: Box}} [picture] */
function place(image, picture) {
  image.style.display = picture?.href ? "" : "none";
  if (!picture?.href) return;
  const [x, y, right, bottom] = picture.extent;
  setAttributes(image, { href: picture.href, x, y, width: right - x, height: bottom - y });
}

export class Viewport {
  constructor() {
    const image = (name) => makeSvg("image", { class: name, preserveAspectRatio: "none" });
    this.photo = image("photo");
    this.detail = image("detail");
    this.overlay = image("overlay");
    this.svg = makeSvg("svg", { "aria-hidden": true });
    this.shapes = makeSvg("g", { fill: "none" });
    this.canvas = document.createElement("canvas");
    this.tag = Object.assign(document.createElement("span"), { className: "tag" });
    this.element = Object.assign(document.createElement("div"), { className: "viewport" });
    this.svg.append(this.photo, this.detail, this.overlay, this.shapes);
    this.element.append(this.svg, this.canvas, this.tag);
    new ResizeObserver(() => update()).observe(this.element);
  }

  /** The part of the photo in view: its corner and size in photo pixels, and the magnification. */
  get view() {
    const { width, height } = this.element.getBoundingClientRect();
    const [photoWidth, photoHeight] = photo()?.size ?? [1, 1];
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

  /** @param {{clientX: number, clientY: number}} pointer @returns {Point} */
  toPhoto({ clientX, clientY }) {
    const [{ left, top }, { x, y, scale }] = [this.element.getBoundingClientRect(), this.view];
    return [x + (clientX - left) / scale, y + (clientY - top) / scale];
  }

  /** Move the camera by a distance in photo pixels. @param {number} across @param {number} down */
  pan(across, down) {
    const [view, [width, height]] = [this.view, photo()?.size ?? [1, 1]];
    const within = (centre, seen) =>
      clamp(centre, Math.min(0.5, seen * 0.45), Math.max(0.5, 1 - seen * 0.45));
    camera.x = within(camera.x + across / width, view.across / width);
    camera.y = within(camera.y + down / height, view.down / height);
    update();
  }

  /** Zoom, keeping the photo still under the pointer `at`, or at the centre. @param {number} factor */
  zoom(factor, at = null) {
    const before = at ? this.toPhoto(at) : [0, 0];
    camera.zoom = Math.max(1, camera.zoom * Math.min(factor, MOST_SCALE / this.view.scale));
    const after = at ? this.toPhoto(at) : [0, 0];
    this.pan(before[0] - after[0], before[1] - after[1]);
  }

  /** @param {string} step "in", "out" or "fit" */
  zoomBy(step) {
    if (step === "fit") fitPhoto();
    else this.zoom(step === "in" ? 1.5 : 1 / 1.5);
  }

  /** `shapes(scale)` gives the SVG elements that lie over the photo. */
  draw({
    overlay = null,
    shapes = (_scale) => [],
    dots = [],
    objectSize = 0,
    tag = "",
    faded = false,
    outlines = [],
    rings = [],
  }) {
    if (!this.element.clientWidth || !this.element.clientHeight) return;
    const [view, entry] = [this.view, photo()];
    const preview = entry.size ? previewOf(entry) : {};
    setAttributes(this.svg, { viewBox: [view.x, view.y, view.across, view.down].join(" ") });
    place(this.photo, { href: preview.href, extent: [0, 0, ...(entry.size ?? [])] });
    place(this.detail, preview.detail);
    place(this.overlay, overlay);
    for (const image of [this.photo, this.detail])
      setAttributes(image, { filter: state.contrast === 1 ? "none" : "url(#brighten)" });
    this.overlay.style.opacity = String(state.opacity);
    this.shapes.replaceChildren(...shapes(view.scale));
    this.tag.textContent = preview.error ?? tag;
    this.canvas.style.opacity = faded ? "0.5" : "1";
    drawDots(this.canvas, dots, outlines.length ? objectSize / 2 : objectSize, view);
    drawShapes(this.canvas, outlines, rings, view);
  }

  sharpen() {
    const { x, y, across, down, scale } = this.view;
    if (scale && photo().size) wantDetail(photo(), [x, y, x + across, y + down], scale);
  }
}
