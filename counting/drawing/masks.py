"""Polygons as pixels."""

from collections.abc import Sequence

import numpy as np


def cover(corners: np.ndarray, size: tuple[int, int]) -> tuple[tuple[slice, slice], np.ndarray]:
    """A polygon's rows and columns in a photo, and which pixels there have their centre inside it."""
    left, top = np.floor(corners.min(0)).clip(0, np.subtract(size, 1)).astype(int)
    right, bottom = np.ceil(corners.max(0)).clip((left + 1, top + 1), size).astype(int)
    starts, ends, heights = corners, np.roll(corners, 1, 0), np.arange(top, bottom)[:, None] + 0.5
    rows, edges = np.nonzero((starts[:, 1] <= heights) != (ends[:, 1] <= heights))
    (x1, y1), (x2, y2) = starts[edges].T, ends[edges].T
    crossings = x1 + (heights[rows, 0] - y1) / (y2 - y1) * (x2 - x1)
    # Along each row, every crossing leads in or out.
    flips = np.zeros((bottom - top, right - left + 1), np.uint8)
    np.add.at(flips, (rows, np.ceil(crossings - left - 0.5).clip(0, right - left).astype(int)), 1)
    covered = (flips[:, :-1].cumsum(1, dtype=np.uint8) & 1).view(bool)
    covered.flat[covered.size // 2] |= not covered.any()  # smaller than a pixel
    return np.s_[top:bottom, left:right], covered


def label_mask(polygons: Sequence[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    """Value n marks the nth polygon."""
    labels = np.zeros(size[::-1], np.uint16 if len(polygons) < 2**16 else np.uint32)
    for number, corners in enumerate(polygons, 1):
        place, covered = cover(corners, size)
        labels[place][covered] = number
    return labels
