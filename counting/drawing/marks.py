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


def _paint_total(picture: np.ndarray, total: float) -> None:
    text, height = f"{round(total, 1):,.10g}", max(14, round(max(picture.shape) / 36))
    scale, thickness = cv2.getFontScaleFromHeight(0, height), max(1, height // 10)
    (width, rise), _ = cv2.getTextSize(text, 0, scale, thickness)
    margin = height // 3
    cv2.rectangle(picture, (0, 0), (width + 2 * margin, rise + 2 * margin), (17, 24, 39), -1)
    cv2.putText(
        picture, text, (margin, rise + margin), 0, scale, (255, 255, 255), thickness, cv2.LINE_AA
    )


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
    if tally.region:
        corners = np.multiply(tally.region, scale).round().astype(np.int32)
        cv2.polylines(picture, [corners], True, (255, 255, 255), line, cv2.LINE_AA)
    radius = round(np.clip(tally.detection.object_size * scale / 7, 2, 7 * line))
    if objects and not layer:
        for x, y, label, confidence in objects.rows("x", "y", "label", "confidence"):
            centre, edge = (int(x * scale), int(y * scale)), max(1, radius // 3)
            cv2.circle(picture, centre, radius + edge, (0, 0, 0), -1, cv2.LINE_AA)
            fill = -1 if confidence >= SURE else edge
            cv2.circle(picture, centre, radius, _rgb(CLASS_COLOURS[label]), fill, cv2.LINE_AA)
    _paint_total(picture, tally.count)
    return picture
