// The boxes, region and cursor that are drawn over the photo.

import { config } from "../model/config.js";
import { boundsOf, cornersOf } from "../model/geometry.js";
import { regionOf, regionsOf } from "../model/job.js";
import { state } from "../model/store.js";
import { heldRegions, isCircle } from "./region-tool.js";
import { handles, makeSvg, outlined } from "./svg.js";

const MOST_WITH_HANDLES = 12;

/** Those that the method leaves out are faded. @param {Entry} entry @param {number} scale */
function boxShapes(entry, scale) {
  const { needsBoxes, tellsKindsApart } = config.methods[state.settings.method];
  const first = Math.min(...entry.boxes.map(({ label }) => label ?? Number.POSITIVE_INFINITY));
  return entry.boxes.flatMap((drawn) => {
    const [[x, y, right, bottom], { label }] = [drawn.box, drawn];
    const opacity = tellsKindsApart || (needsBoxes && label === first) ? 1 : 0.3;
    const rectangle = {
      x,
      y,
      width: right - x,
      height: bottom - y,
      opacity,
      "stroke-dasharray": label === null ? "6 3" : "none",
    };
    return [
      ...outlined("rect", rectangle, config.classColours[label] ?? config.negativeColour),
      ...(drawn === state.selected ? handles(cornersOf(drawn.box), scale) : []),
    ];
  });
}

/** Shades all of the photo but a polygon. @param {Entry} entry @param {Polygon} polygon @param {string} fill */
export const shadeOutside = (entry, polygon, fill) =>
  makeSvg("path", {
    d: `M${cornersOf([0, 0, ...entry.size]).join("L")}ZM${polygon.join("L")}Z`,
    fill,
    "fill-rule": "evenodd",
  });

/** Greys the border that a density does not cover. @param {Entry} entry @param {Detection} detection */
export function borderShapes(entry, { extent }) {
  const isWhole = String(extent) === String([0, 0, ...entry.size]);
  return isWhole ? [] : [shadeOutside(entry, cornersOf(extent), "#8889")];
}

/** @param {Job} job @param {Entry} entry @param {number} scale */
export function marksOf(job, entry, scale) {
  const [region, shapes] = [regionOf(job, entry), []];
  if (region)
    shapes.push(
      shadeOutside(entry, region, "#0008"),
      ...outlined("polygon", { points: region.join(" ") }, "#fff"),
    );
  for (const [name, polygon] of Object.entries(regionsOf(job, entry))) {
    const [left, top, right] = boundsOf(polygon);
    const label = makeSvg("text", { x: (left + right) / 2, y: top + 14 / scale, "font-size": 12 / scale });
    shapes.push(
      ...outlined("polygon", { points: polygon.join(" ") }, "#fff"),
      Object.assign(label, { textContent: name }),
    );
  }
  if (state.tool === "region") {
    const held = Object.values(heldRegions(job, entry)).filter((polygon) => !isCircle(polygon));
    shapes.push(...handles(held.length <= MOST_WITH_HANDLES ? held.flat() : [], scale));
  }
  for (const line of [state.trail, state.tool === "scale" ? state.scaleLine : null].filter(
    (one) => one?.length,
  ))
    shapes.push(...outlined("polyline", { points: line.join(" ") }, "#fff"));
  shapes.push(...boxShapes(entry, scale));
  if (state.corners.length)
    shapes.push(
      ...outlined("polyline", { points: state.corners.join(" ") }, "#fff"),
      ...handles(state.corners, scale),
    );
  if (state.cursor) {
    const [[x, y], arm] = [state.cursor, 12 / scale];
    shapes.push(...outlined("path", { d: `M${x - arm},${y}h${2 * arm}M${x},${y - arm}v${2 * arm}` }, "#fff"));
  }
  return shapes;
}
