// Points, boxes and polygons, in pixels of the photo.

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** In units of `reach` across and down. @param {Point} a @param {Point} b */
export const distance = (a, b, reach = [1, 1]) =>
  Math.hypot((a[0] - b[0]) / reach[0], (a[1] - b[1]) / reach[1]);

/** @param {Box} box @returns {Polygon} */
export const cornersOf = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @param {Point[]} points @returns {Box} */
export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** @param {Polygon} polygon */
export function isRectangle(polygon) {
  const corners = cornersOf(boundsOf(polygon)).map(String);
  return polygon.length === 4 && polygon.every((corner) => corners.includes(String(corner)));
}

/** As Python's `inside`. No polygon holds everything. @param {Polygon | null} polygon @param {Point} point */
export function inside(polygon, [x, y]) {
  if (!polygon) return true;
  let crossed = false;
  polygon.forEach((corner, index) => {
    const other = polygon.at(index - 1);
    const [[x1, y1], [x2, y2]] = corner[1] < other[1] ? [corner, other] : [other, corner];
    if (y >= y1 && y < y2 && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1)) crossed = !crossed;
  });
  return crossed;
}

/** Whether a polygon is more than a line. @param {Polygon} polygon */
export const hasArea = ([first, ...rest]) =>
  rest.some((a) =>
    rest.some((b) => (a[0] - first[0]) * (b[1] - first[1]) - (a[1] - first[1]) * (b[0] - first[0]) > 1),
  );
