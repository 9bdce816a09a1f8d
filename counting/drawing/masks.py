"""Polygons as pixels."""

from collections.abc import Sequence

import numpy as np
import shapely


def cover(corners: np.ndarray, size: tuple[int, int]) -> tuple[tuple[slice, slice], np.ndarray]:
    """A polygon's rows and columns in a photo, and which pixels there have their centre inside it."""
    left, top = np.floor(corners.min(0)).clip(0, np.subtract(size, 1)).astype(int)
    right, bottom = np.ceil(corners.max(0)).clip((left + 1, top + 1), size).astype(int)
    polygon = shapely.Polygon(corners)
    shapely.prepare(polygon)
    covered = shapely.contains_xy(
        polygon, np.arange(left, right) + 0.5, np.arange(top, bottom)[:, None] + 0.5
    )
    covered.flat[covered.size // 2] |= not covered.any()  # smaller than a pixel
    return np.s_[top:bottom, left:right], covered


def label_mask(polygons: Sequence[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    """Value n marks the nth polygon."""
    labels = np.zeros(size[::-1], np.uint16 if len(polygons) < 2**16 else np.uint32)
    for number, corners in enumerate(polygons, 1):
        place, covered = cover(corners, size)
        labels[place][covered] = number
    return labels
