// Density maps as coloured pictures, in objects per area of the photo, so that any two compare.

import { host, make } from "./dom.js";

const decoded = new WeakMap();

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** `layer` is "density" or "raw_density". */
export function densityOf(outcome, layer) {
  const grid = outcome[layer];
  if (!decoded.has(grid)) {
    const values = new Float32Array(bytesOf(grid.values).buffer);
    const [left, top, right, bottom] = outcome.extent;
    const perArea = (values.length * host.settings.unitArea) / ((right - left) * (bottom - top));
    const sum = values.reduce((total, value) => total + value, 0);
    const highest = values.reduce((most, value) => Math.max(most, value), 0) * perArea;
    decoded.set(grid, { values, perArea, sum, highest });
  }
  return decoded.get(grid);
}

/** A `scale` is { highest, power }: colours follow (value / highest) ** power. */
export function overlayOf(outcome, layer, scale) {
  const density = densityOf(outcome, layer);
  if (density.scale !== JSON.stringify(scale)) {
    const image = new ImageData(outcome[layer].columns, outcome[layer].rows);
    density.values.forEach((value, index) => {
      const level = Math.min(1, Math.max(0, value * density.perArea) / (scale.highest || 1)) ** scale.power;
      image.data.set(host.settings.colourTable[Math.round(level * 255)], index * 4);
      image.data[index * 4 + 3] = 255;
    });
    const canvas = make("canvas", { width: image.width, height: image.height });
    canvas.getContext("2d").putImageData(image, 0, 0);
    Object.assign(density, { scale: JSON.stringify(scale), href: canvas.toDataURL() });
  }
  return { href: density.href, extent: outcome.extent };
}

export function drawScale(element, { highest, power }) {
  const bar = make("i");
  const stops = host.settings.colourTable.filter((_, index) => index % 15 === 0);
  bar.style.background = `linear-gradient(to right, ${stops.map((colour) => `rgb(${colour})`)})`;
  const ticks = [0, 0.5, 1].map((place) =>
    make("span", {}, Number((highest * place ** (1 / power)).toPrecision(2))),
  );
  const unit = make(
    "small",
    { style: "width: 100%; text-align: center; font-size: inherit" },
    "objects per 100 × 100 px",
  );
  element.replaceChildren(bar, ...ticks, unit);
}
