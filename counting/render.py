"""Draw a job on its photo."""

import cv2
import numpy as np
from matplotlib import colormaps

from counting.document import Document, Outcome
from counting.result import SURE

CLASS_COLOURS = (
    "#00e676", "#ff4fd8", "#29b6ff", "#ffea00", "#ff9100",
    "#b388ff", "#18ffff", "#ffffff", "#c6ff00", "#ffab91",
)  # fmt: skip
NEGATIVE_COLOUR = "#ff1744"
COLOUR_MAP = "inferno"
UNIT_AREA = 100 * 100  # colour scales are in objects per this many pixels, whatever the grid
OPACITY = 0.65


def colour_table() -> np.ndarray:
    """(256, 3) uint8 colours from low to high density."""
    return colormaps[COLOUR_MAP](np.arange(256), bytes=True)[:, :3]


def per_unit_area(outcome: Outcome, raw: bool) -> np.ndarray:
    density = (outcome.raw_density if raw else outcome.density).array()
    left, top, right, bottom = outcome.extent
    return density * density.size / max((right - left) * (bottom - top), 1e-9) * UNIT_AREA


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def _paint_density(picture: np.ndarray, outcome: Outcome, raw: bool, scale: float) -> None:
    levels = per_unit_area(outcome, raw) / max(per_unit_area(outcome, True).max(), 1e-12)
    left, top, right, bottom = np.multiply(outcome.extent, scale)
    across, down = (right - left) / levels.shape[1], (bottom - top) / levels.shape[0]
    placement = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
    spread = cv2.warpAffine((levels * 255).astype(np.uint8), placement, picture.shape[1::-1])
    cv2.addWeighted(
        picture,
        1 - OPACITY,
        cv2.applyColorMap(spread, colour_table()[:, None].copy()),
        OPACITY,
        0,
        picture,
    )


def _paint_total(picture: np.ndarray, total: float) -> None:
    text, height = f"{round(total, 1):,.10g}", max(14, round(max(picture.shape) / 36))
    scale, thickness = cv2.getFontScaleFromHeight(0, height), max(1, height // 10)
    (width, rise), _ = cv2.getTextSize(text, 0, scale, thickness)
    margin = height // 3
    cv2.rectangle(picture, (0, 0), (width + 2 * margin, rise + 2 * margin), (17, 24, 39), -1)
    cv2.putText(
        picture, text, (margin, rise + margin), 0, scale, (255, 255, 255), thickness, cv2.LINE_AA
    )


def render(pixels: np.ndarray, document: Document, layer: str | None = None) -> np.ndarray:
    """The marked photo. `pixels` may be a reduced copy.

    `layer` is "density" or "raw_density"; by default dots, or the density if there are none.
    """
    picture, outcome, scale = pixels.copy(), document.counted(), pixels.shape[1] / document.size[0]
    line = max(1, round(max(picture.shape) / 700))
    if layer or document.dots is None:
        _paint_density(picture, outcome, layer == "raw_density", scale)
    outlines = [
        (box, CLASS_COLOURS[label])
        for label, one in enumerate(document.classes)
        for box in one.boxes
    ]
    for box, colour in [*outlines, *((box, NEGATIVE_COLOUR) for box in document.negatives)]:
        corners = np.multiply(box, scale).round().astype(int).tolist()
        cv2.rectangle(picture, corners[:2], corners[2:], _rgb(colour), line)
    if document.region:
        corners = np.multiply(document.region, scale).round().astype(np.int32)
        cv2.polylines(picture, [corners], True, (255, 255, 255), line, cv2.LINE_AA)
    radius = round(np.clip(outcome.object_size * scale / 7, 2, 7 * line))
    for dot in [] if layer else document.dots or []:
        centre, edge = (int(dot.x * scale), int(dot.y * scale)), max(1, radius // 3)
        cv2.circle(picture, centre, radius + edge, (0, 0, 0), -1, cv2.LINE_AA)
        fill = -1 if dot.confidence >= SURE else edge
        cv2.circle(picture, centre, radius, _rgb(CLASS_COLOURS[dot.label]), fill, cv2.LINE_AA)
    _paint_total(picture, sum(total for _, total in document.totals()))
    return picture
