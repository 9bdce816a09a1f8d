"""Spots of the examples' colour on an even ground: the only trace of objects far too small for a scale."""

from functools import cache

import cv2
import numpy as np

from counting.engine.tiles import Window
from counting.methods.refined.similarity import COLOURS_PER_CELL
from counting.methods.refined.sought import Boxed
from counting.methods.refined.views import View

SIDES = 0.3, 0.5  # that are tried, against the examples'
RING = 1.4, 2.4  # where the ground is, in a spot's radii
LEAST_CLARITY = 7  # how many times its ground's spread a spot stands out
LEAST_STRENGTH = 0.7  # of the examples' own difference from their ground
SAME_HUE = 0.7  # the least cosine between the two differences


@cache
def _kernels(radius: float) -> tuple[np.ndarray, np.ndarray]:
    reach = int(np.ceil(radius * RING[1] + 0.5))
    distances = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])
    core = np.exp(-((distances / (0.7 * radius)) ** 2))
    ring = (distances > radius * RING[0] + 0.3) & (distances <= radius * RING[1] + 0.5)
    return core / core.sum(), ring / ring.sum()


def _against_the_ground(view: View, window: Window, side: float) -> tuple[np.ndarray, np.ndarray]:
    """For a spot of `side` cells at each place: its colour less its ground's, and that ground's spread."""
    pixels = view.colours(window).permute(1, 2, 0).cpu().numpy().astype(np.float32)
    core, ring = _kernels(round(side * COLOURS_PER_CELL / 2, 1))
    ground = cv2.filter2D(pixels, -1, ring)
    variance = cv2.filter2D(_squares(pixels), -1, ring) - _squares(ground)
    return cv2.filter2D(pixels, -1, core) - ground, np.sqrt(variance.clip(0))


def _squares(colours: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c", colours, colours)


def standing_out(boxed: Boxed, side: float) -> np.ndarray:
    """The examples' colour less their ground's."""
    view, differences = boxed.view, []
    for box, home in zip(boxed.boxes, view.homes(boxed.boxes), strict=True):
        difference = _against_the_ground(view, home, side)[0]
        centre = (box.reshape(2, 2).mean(0) / view.cell - (home.column, home.row))[::-1]
        place = (centre * COLOURS_PER_CELL).astype(int)
        differences.append(difference[tuple(place.clip(0, np.subtract(difference.shape[:2], 1)))])
    return np.mean(differences, 0)


def spots(view: View, window: Window, side: float, colour: np.ndarray) -> np.ndarray:
    """Their (N, 2) places in the photo. `side` is the examples' in cells, and `colour` how they stand out."""
    strength, clarities = max(float(np.linalg.norm(colour)), 1e-3), []
    for share in SIDES:
        difference, spread = _against_the_ground(view, window, side * share)
        along = np.einsum("...c,c", difference, colour / strength)
        alike = along**2 > SAME_HUE**2 * _squares(difference)
        clarities.append(along * alike * (along > LEAST_STRENGTH * strength) / (spread + 1))
    clarity = np.maximum(*clarities)
    clearest = (clarity >= LEAST_CLARITY) & (clarity == cv2.dilate(clarity, np.ones((5, 5))))
    cells = (np.argwhere(clearest)[:, ::-1] + 0.5) / COLOURS_PER_CELL
    return np.add(cells, (window.column, window.row)) * view.cell
