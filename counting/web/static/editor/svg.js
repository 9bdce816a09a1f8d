// Shapes that lie over the photo.

/** Changes only what differs. @param {Element} element @param {object} attributes */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return /** @type {SVGElement} */ (element);
}

/** @param {string} tag */
export const makeSvg = (tag, attributes = {}) =>
  setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/** A line between a light and a dark edge, which shows on any photo. @param {string} tag @param {object} attributes @param {string} stroke */
export const outlined = (tag, attributes, stroke) => [
  makeSvg(tag, { ...attributes, stroke: "#fffc", "stroke-width": 5.5 }),
  makeSvg(tag, { ...attributes, stroke: "#000", "stroke-width": 4 }),
  makeSvg(tag, { ...attributes, stroke, "stroke-width": 2, class: "line" }),
];

/** @param {Point[]} corners @param {number} scale */
export const handles = (corners, scale) =>
  corners.map(([cx, cy]) => makeSvg("circle", { cx, cy, r: 4 / scale, fill: "#fff", stroke: "#000" }));
