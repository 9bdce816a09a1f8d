"""Find how large the objects of a photo are, against those of the photo that lends its examples."""

import contextlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from counting.core.errors import InputError
from counting.core.photo import Photo
from counting.core.units import length_ratio
from counting.methods.refined.reader import Reader

BEST_PEAKS = 4
ZOOMS = 0.25, 0.5, 1, 2, 4
FITTING = 0.33  # a log ratio of sizes that needs no other scale
CONVINCING, PLAUSIBLE = 0.75, 0.65  # shares of the match that the lender's own objects give


class Probe(NamedTuple):
    zoom: float
    match: float  # how clear and like the examples the best peaks are
    misfit: float  # the log of their size over the examples'

    @property
    def score(self) -> float:
        return self.match * math.exp(-0.5 * self.misfit**2)


def _probe(reader: Reader, zoom: float) -> Probe:
    """Look at the busiest few windows."""
    view, boxed = reader.view, reader.sought.wanted[0]
    peaks = reader.sample(boxed.homes if view is boxed.view else view.busiest)
    if not len(peaks):
        return Probe(zoom, 0, 0)
    matches = np.sqrt(peaks["peak"]) * peaks["likeness"].clip(0)
    clear = peaks["cells"][matches >= 0.8 * matches.max()]
    best = np.sort(matches)[::-1][: min(BEST_PEAKS, len(clear))]
    return Probe(zoom, best.mean(), math.log(np.median(clear) / reader.sought.side))


def find_zoom(photo: Photo, own: Reader, reader_at: Callable[[float], Reader]) -> float:
    """`own` reads the lender's photo, and `reader_at` this one with objects so many times as large."""
    lender = own.view.photo
    if stated := length_ratio(lender.facts.pixel_size, photo.facts.pixel_size):
        return stated
    usual = _probe(own, 1)

    def probe(zoom: float) -> Probe:
        with contextlib.suppress(InputError):  # a scale that is over the limit
            seen = _probe(reader_at(zoom), zoom)
            return Probe(zoom, seen.match / max(usual.match, 1e-6), seen.misfit - usual.misfit)
        return Probe(zoom, 0, 0)

    # One camera at another resolution keeps its shape, and a crop seldom does.
    (width, height), (lent_width, lent_height) = sorted(photo.size), sorted(lender.size)
    resized = math.isclose(width / height, lent_width / lent_height, rel_tol=0.02)
    first = probe(width / lent_width if resized else 1)
    if first.match >= CONVINCING and abs(first.misfit) < FITTING:
        return first.zoom
    others = [probe(zoom) for zoom in ZOOMS if zoom != first.zoom]
    best = max(first, *others, key=lambda one: one.score * (1 + 0.08 * (one is first)))
    if best.match < PLAUSIBLE:
        return first.zoom
    return best.zoom if abs(best.misfit) < FITTING / 2 else best.zoom * math.exp(best.misfit)
