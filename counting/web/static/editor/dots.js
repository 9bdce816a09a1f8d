// Dots on a canvas: sure ones solid, doubtful ones hollow, and the person's own square.

import { config } from "../model/config.js";
import { clamp } from "../model/geometry.js";

/** Each look is drawn once and copied. @param {string} style @param {string} colour @param {number} radius */
function stampOf(style, colour, radius) {
  const half = Math.ceil(radius * 1.6) + 2;
  const stamp = Object.assign(document.createElement("canvas"), { width: 2 * half, height: 2 * half });
  const context = stamp.getContext("2d");
  const stroke = (strokeStyle, lineWidth) => Object.assign(context, { strokeStyle, lineWidth }).stroke();
  if (style === "own") context.rect(half - radius, half - radius, 2 * radius, 2 * radius);
  else context.arc(half, half, radius, 0, 2 * Math.PI);
  const edge = radius * (style === "doubtful" ? 0.95 : 0.6);
  if (radius > 2.5) stroke("#fff9", edge + 1.5);
  stroke("#000", edge);
  if (style === "doubtful") stroke(colour, radius * 0.45);
  else Object.assign(context, { fillStyle: colour }).fill();
  return stamp;
}

/** @param {HTMLCanvasElement} canvas @param {Dot[]} dots @param {number} objectSize */
export function drawDots(canvas, dots, objectSize, view) {
  const scale = view.scale * devicePixelRatio;
  Object.assign(canvas, { width: view.across * scale, height: view.down * scale });
  const radius = clamp((objectSize * view.scale) / 8, 1.2, 6) * devicePixelRatio;
  const [context, stamps] = [canvas.getContext("2d"), {}];
  for (const { at, label, confidence, source } of dots) {
    const style = source !== "found" ? "own" : confidence < config.sure ? "doubtful" : "sure";
    stamps[style + label] ??= stampOf(style, config.classColours[label], radius);
    const stamp = stamps[style + label];
    const [x, y] = [at[0] - view.x, at[1] - view.y].map((offset) =>
      Math.round(offset * scale - stamp.width / 2),
    );
    context.drawImage(stamp, x, y);
  }
}

/**
 * Over the dots: outlines, and rings that call attention.
 * @param {HTMLCanvasElement} canvas @param {{polygon: Polygon, colour: string}[]} outlines
 * @param {{dots: Dot[], colour: string}[]} rings
 */
export function drawShapes(canvas, outlines, rings, view) {
  const [context, scale] = [canvas.getContext("2d"), view.scale * devicePixelRatio];
  const paths = new Map();
  const pathOf = (colour) => paths.get(colour) ?? paths.set(colour, new Path2D()).get(colour);
  const onScreen = (point) => [(point[0] - view.x) * scale, (point[1] - view.y) * scale];
  for (const { polygon, colour } of outlines) {
    const path = pathOf(colour);
    path.moveTo(...onScreen(polygon.at(-1)));
    for (const corner of polygon) path.lineTo(...onScreen(corner));
  }
  for (const { dots, colour } of rings) {
    for (const { at, sides } of dots) {
      const [[x, y], radius] = [onScreen(at), Math.max(6, Math.min(...sides) * scale * 0.6)];
      pathOf(colour).moveTo(x + radius, y);
      pathOf(colour).arc(x, y, radius, 0, 2 * Math.PI);
    }
  }
  for (const [colour, path] of paths) {
    Object.assign(context, { strokeStyle: "#000a", lineWidth: 3 * devicePixelRatio }).stroke(path);
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 * devicePixelRatio }).stroke(path);
  }
}
