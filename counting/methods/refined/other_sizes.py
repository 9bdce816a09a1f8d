"""Look closer, or from farther, where a photo hints at objects much smaller or larger than the examples."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from counting.core.limits import MAX_CELLS
from counting.core.objects import Objects
from counting.engine.tiles import Window
from counting.methods.peaks import merged, suppress
from counting.methods.refined.reader import NO_PEAKS, Reader
from counting.methods.refined.sought import Boxed, Sought
from counting.methods.refined.spots import spots, standing_out
from counting.methods.refined.views import SMALLEST_CELL

# Sizes are sides against the examples', and likenesses are shares of the usual one.
CLOSER, UNPACK, FARTHER = 2, 1.6, 1 / 2.4  # enlargements
CROWD = 4  # small dots in a window, from which it is looked at more closely
SMALLISH, SMALLISH_SHARE = 0.65, 0.3  # their size, and their least share of the window's dots
PACKED_SHARE, FEW_WINDOWS = 0.2, 6  # packed dots' least share, past so many windows
PACKED_GAP = 2.1  # in cells, to the nearest dot
SMALL, SMALL_PEAK = 0.75, 0.36
ALIKE, ALIKE_IN_A_CROWD, ALIKE_IF_PACKED = 0.6, 0.7, 0.5
LARGISH, LARGE, LARGE_PEAK = 1.4, 1.7, 0.35
MOST_PARTS = 6  # more dots than this lie on a tray or a heap, not on one large object


def _sides(objects: Objects) -> np.ndarray:
    return np.sqrt(objects.sides.prod(1))


def _inside(points: np.ndarray, zones: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(points), bool)
    for zone in zones:
        inside |= ((points >= zone[:2]) & (points < zone[2:])).all(1)
    return inside


def _on_an_object(points: np.ndarray, objects: Objects) -> np.ndarray:
    covered = np.zeros(len(points), bool)
    centres, reaches = objects.points, 0.6 * objects.sides
    for number, rows in enumerate(KDTree(points).query_ball_point(centres, reaches.max(1))):
        covered[rows] |= np.hypot(*((points[rows] - centres[number]) / reaches[number]).T) < 1
    return covered


def _found_at(reader: Reader, points: np.ndarray, reach: float) -> Objects:
    """The peaks within `reach` pixels of any of the points."""
    found = [NO_PEAKS]
    for rows, peaks in reader.around(points):
        found.append(peaks[KDTree(points[rows]).query(peaks.points)[0] < reach])
    peaks = Objects.join(found)
    return peaks[suppress(peaks.points, peaks["peak"], _sides(peaks) / 2)]


@dataclass(frozen=True)
class OtherSizes:
    """Hints come from each window alone, so that a region's are among the whole photo's."""

    reader: Reader
    windows: list[Window]
    cut: float
    around: Objects  # the peaks around the boxes

    def _usual(self, values: np.ndarray, otherwise: float) -> float:
        weights = self.around["peak"] ** 3
        return float(np.average(values, weights=weights)) if len(values) else otherwise

    @cached_property
    def _likeness(self) -> float:
        return self._usual(self.around["likeness"], 0)

    @cached_property
    def _least_usual(self) -> float:
        """The examples' side in pixels or, if their objects fill less than their boxes, those objects'."""
        return min(self._pixels, self._usual(_sides(self.around), np.inf))

    @cached_property
    def _samples(self) -> dict[Window, Objects]:
        return self.reader.samples(self.windows)

    @property
    def _pixels(self) -> float:
        """The examples' side."""
        return self.reader.sought.side * self.reader.view.cell_side

    def _dots(self, peaks: Objects, share_of_the_cut: float = 1) -> Objects:
        return peaks[peaks["peak"] >= share_of_the_cut * self.cut]

    def _has_small_ones(self, seen: Objects) -> bool:
        many = int(np.sum(_sides(self._dots(seen, 0.6)) < SMALLISH * self._least_usual))
        return many >= max(CROWD, SMALLISH_SHARE * len(self._dots(seen, 0.8)))

    def _is_packed(self, seen: Objects) -> bool:
        view, dots = self.reader.view, self._dots(seen, 0.8)
        gaps = KDTree(dots.points).query(dots.points, [2])[0][:, 0] / view.cell_side
        narrow = dots[(dots["cells"] < view.head.scale.closer_look_below) & (gaps < PACKED_GAP)]
        share = PACKED_SHARE * (len(view.windows) > FEW_WINDOWS)
        many = len(narrow) >= max(CROWD, share * len(dots))
        return many and narrow["likeness"].mean() > ALIKE_IF_PACKED * self._likeness

    def _found_closer(self, sought: Sought, windows: list[Window], times: float) -> Objects:
        closer = replace(self.reader.enlarged(times), sought=sought)
        zones = self.reader.view.bounds(windows)
        finer = closer.found_in(closer.view.touching(zones, -closer.view.head.scale.overlap))
        return finer[_inside(finer.points, zones)]

    def _unpacked(self, peaks: Objects, windows: list[Window]) -> Objects:
        """Objects that run together at this scale are sought again from closer, examples and all."""
        view, sought = self.reader.view, self.reader.sought
        wanted, unwanted = (
            [Boxed(one.view.enlarged(UNPACK), one.boxes) for one in side]
            for side in (sought.wanted, sought.unwanted)
        )
        finer = self._found_closer(Sought(wanted, unwanted), windows, UNPACK)
        narrow = view.head.scale.closer_look_below * view.cell_side
        replaced = _inside(peaks.points, view.bounds(windows)) & (_sides(peaks) < narrow)
        kept = [peaks[~replaced], finer[_sides(finer) < 1.5 * narrow]]
        return merged(kept, "peak", 1.5 * view.head.thresholds.clash)

    def _lone_small_ones(self) -> Objects:
        """Those that give no peak, but show as spots."""
        view, sought = self.reader.view, self.reader.sought
        colour, unexplained = standing_out(sought.wanted[-1], sought.side), [np.zeros((0, 2))]
        for window, seen in self._samples.items():
            if not view.is_bare(window) and len(places := spots(view, window, sought.side, colour)):
                at_home = np.array([home == window for home in view.homes(np.tile(places, 2))])
                unexplained.append(places[at_home & ~_on_an_object(places, self._dots(seen))])
        return _found_at(self.reader.enlarged(CLOSER), np.vstack(unexplained), 0.3 * self._pixels)

    def with_smaller(self, peaks: Objects) -> Objects:
        """From closer, a small object is as large as the examples were."""
        view, samples = self.reader.view, self._samples
        too_large = math.prod(view.grid) * (1.2 * CLOSER) ** 2 > MAX_CELLS
        if too_large or view.cell_side < 1.5 * SMALLEST_CELL:
            return peaks
        crowded = {one: self._has_small_ones(seen) for one, seen in samples.items()}
        if packed := [one for one in samples if not crowded[one] and self._is_packed(samples[one])]:
            peaks = self._unpacked(peaks, packed)
        crowds = self._found_closer(self.reader.sought, list(filter(crowded.get, samples)), CLOSER)
        dots, small = self._dots(peaks), SMALL * self._least_usual
        tables, larger = [peaks], dots[_sides(dots) >= small]
        for finer, alike in (self._lone_small_ones(), ALIKE), (crowds, ALIKE_IN_A_CROWD):
            fits = (finer["peak"] >= SMALL_PEAK) & (finer["likeness"] > alike * self._likeness)
            fits &= (_sides(finer) < small) & ~_on_an_object(finer.points, larger)
            tables += [finer[fits]] if fits.any() else []
        return merged(tables, "peak", 0.6)

    def with_larger(self, peaks: Objects) -> Objects:
        """A large object gives a faint peak, or several. From farther it gives one that beats them."""
        seen = Objects.join([NO_PEAKS, *self._samples.values()])
        hints = seen.points[_sides(seen) > LARGISH * self._pixels]
        large = _found_at(self.reader.enlarged(FARTHER), hints, np.inf)
        large = large[(large["peak"] >= LARGE_PEAK) & (_sides(large) > LARGE * self._pixels)]
        whole, parts = np.zeros(len(large), bool), np.zeros(len(peaks), bool)
        within = KDTree(peaks.points).query_ball_point(large.points, _sides(large) / 2)
        for number, rows in enumerate(within):
            heights = peaks["peak"][rows]
            dots, beaten = np.sum(heights >= self.cut), (heights < large["peak"][number]).all()
            if beaten and dots != 1 and dots <= MOST_PARTS:
                whole[number] = parts[rows] = True
        peaks = Objects.join([peaks[~parts], large[whole]])
        reaches = np.where((sides := _sides(peaks)) > LARGE * self._pixels, sides / 2, 0)
        return peaks[suppress(peaks.points, peaks["peak"], reaches)]
