"""Density maps in colour."""

import cv2
import numpy as np

from counting.core.tally import Tally

COLOUR_MAP = "inferno"
UNIT_AREA = 100 * 100  # colour scales are in objects per this many pixels, whatever the grid
OPACITY = 0.65


def colour_table() -> np.ndarray:
    """(256, 3) uint8 colours from low to high density."""
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO).reshape(-1, 3)[
        :, ::-1
    ]


def per_unit_area(tally: Tally, raw: bool) -> np.ndarray:
    """Never negative, though a network's density can be."""
    density = (tally.raw_density if raw else tally.density).clip(0)
    left, top, right, bottom = tally.extent
    return density * density.size / max((right - left) * (bottom - top), 1e-9) * UNIT_AREA


def paint_density(picture: np.ndarray, tally: Tally, raw: bool, scale: float) -> None:
    """In place, on a picture of `scale` times the photo's size."""
    levels = per_unit_area(tally, raw) / max(per_unit_area(tally, True).max(), 1e-12)
    left, top, right, bottom = np.multiply(tally.extent, scale)
    across, down = (right - left) / levels.shape[1], (bottom - top) / levels.shape[0]
    placement = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
    spread = cv2.warpAffine(
        (levels.clip(0, 1) * 255).astype(np.uint8), placement, picture.shape[1::-1]
    )
    colours = cv2.applyColorMap(spread, colour_table()[:, None].copy())
    cv2.addWeighted(picture, 1 - OPACITY, colours, OPACITY, 0, picture)
