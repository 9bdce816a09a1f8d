// Density maps as coloured pictures, in objects per area of the photo, so that any two compare.

import { config } from "../model/config.js";
import { densityOf } from "../model/tally.js";

const painted = new WeakMap();

/** @param {Detection} detection */
function perArea({ density, extent: [left, top, right, bottom] }) {
  return (density.rows * density.columns * config.unitArea) / ((right - left) * (bottom - top));
}

/** The top of the colour scale. @param {Detection} detection @param {Cover} covers */
export function highestOf(detection, covers) {
  const { values } = densityOf(detection, "raw_density", covers);
  return values.reduce((most, value) => Math.max(most, value), 0) * perArea(detection);
}

/**
 * Colours follow (value / highest) ** power.
 * @param {Detection} detection @param {string} layer @param {Cover} covers
 * @param {{highest: number, power: number}} scale
 */
export function overlayOf(detection, layer, covers, { highest, power }) {
  const [{ values }, key] = [densityOf(detection, layer, covers), `${highest} ${power}`];
  if (painted.get(values)?.key !== key) {
    const image = new ImageData(detection[layer].columns, detection[layer].rows);
    const gain = perArea(detection) / (highest || 1);
    values.forEach((value, index) => {
      const level = Math.min(1, Math.max(0, value * gain)) ** power;
      image.data.set(config.colourTable[Math.round(level * 255)], index * 4);
      image.data[index * 4 + 3] = 255;
    });
    const canvas = Object.assign(document.createElement("canvas"), {
      width: image.width,
      height: image.height,
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
    painted.set(values, { key, href: canvas.toDataURL() });
  }
  return { href: painted.get(values).href, extent: detection.extent };
}
