"""Draw a count on its photo."""

import cv2
import numpy as np

from counting.core.tally import SURE, Tally
from counting.drawing.density import paint_density

CLASS_COLOURS = (
    "#00e676", "#ff4fd8", "#29b6ff", "#ffea00", "#ff9100",
    "#b388ff", "#18ffff", "#ffffff", "#c6ff00", "#ffab91",
)  # fmt: skip
NEGATIVE_COLOUR = "#ff1744"


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def paint_total(picture: np.ndarray, tally: Tally) -> None:
    """In place, at the full-size photo's edge where it covers no object. If none is free, it is left out."""
    text, (rows, columns) = f"{round(tally.count, 1):,.10g}", picture.shape[:2]
    objects = tally.objects
    points = np.zeros((0, 2)) if objects is None else objects.points
    reach = np.zeros((0, 2)) if objects is None else objects.sides * 0.6
    for share in (36, 60):
        height = max(10, round(max(rows, columns) / share))
        scale, thickness, margin = (
            cv2.getFontScaleFromHeight(0, height),
            max(1, height // 10),
            height // 3,
        )
        (width, rise), _ = cv2.getTextSize(text, 0, scale, thickness)
        size = np.array([width, rise]) + 2 * margin
        steps = np.linspace(0, 1, 25)
        rim = [(along, end) for end in (0, 1) for along in steps] + [
            (end, along) for end in (0, 1) for along in steps
        ]
        for corner in (np.array(rim) * (np.array([columns, rows]) - size)).astype(int):
            if not (np.abs(points - corner - size / 2) < reach + size / 2).all(1).any():
                cv2.rectangle(picture, corner.tolist(), (corner + size).tolist(), (17, 24, 39), -1)
                origin = np.add(corner, (margin, rise + margin)).tolist()
                cv2.putText(
                    picture, text, origin, 0, scale, (255, 255, 255), thickness, cv2.LINE_AA
                )
                return


def draw_marks(pixels: np.ndarray, tally: Tally, layer: str | None = None) -> np.ndarray:
    """The marked photo. `pixels` may be a reduced copy.

    `layer` is "density" or "raw_density"; by default dots, or the density if there are none.
    """
    picture, objects, scale = pixels.copy(), tally.objects, pixels.shape[1] / tally.size[0]
    line = max(1, round(max(picture.shape) / 700))
    if layer or objects is None:
        paint_density(picture, tally, layer == "raw_density", scale)
    for drawn in tally.entry.boxes:
        corners = np.multiply(drawn.box, scale).round().astype(int).tolist()
        colour = NEGATIVE_COLOUR if drawn.label is None else CLASS_COLOURS[drawn.label]
        cv2.rectangle(picture, corners[:2], corners[2:], _rgb(colour), line)
    for polygon in (*([tally.region] if tally.region else []), *tally.regions.values()):
        corners = (np.array(polygon) * scale).round().astype(np.int32)
        for shade, width in ((0, line + 2), (255, line)):
            cv2.polylines(picture, [corners], True, (shade,) * 3, width, cv2.LINE_AA)
    radius = round(np.clip(tally.detection.object_size * scale / 7, 2, 7 * line))
    edge = max(1, radius // 3)
    for x, y, label, confidence, source in (
        objects.rows("x", "y", "label", "confidence", "source") if objects and not layer else ()
    ):
        centre, fill = np.array([x * scale, y * scale], int), -1 if confidence >= SURE else edge
        for ink, reach, width in (
            ((0, 0, 0), radius + edge, -1),
            (_rgb(CLASS_COLOURS[label]), radius, fill),
        ):
            if source == "found":
                cv2.circle(picture, centre.tolist(), reach, ink, width, cv2.LINE_AA)
            else:
                cv2.rectangle(
                    picture, (centre - reach).tolist(), (centre + reach).tolist(), ink, -1
                )
    return picture
