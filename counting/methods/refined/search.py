"""For each class and size of box, choose a scale and turn the maps into objects."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import max_pool2d

from counting.core.geometry import box_sides
from counting.core.objects import Objects
from counting.core.options import BoxedPhoto
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.engine.tiles import Window
from counting.methods.peaks import suppress
from counting.methods.refined.confidence import boxed_heights, cut_for, with_confidence
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.reader import Reader
from counting.methods.refined.small_ones import crowded_windows
from counting.methods.refined.views import SMALLEST_CELL, View, cell_for
from counting.methods.refined.zoom import find_zoom

NO_BOXES = np.zeros((0, 4))
REGION_MARGIN = 2  # cells beyond a region whose maps can decide a dot inside it
RIVAL_REACH = 0.4  # of an object's side
SIZE_SLACK = 1.25  # how far past its share of the sizes a scale still reports objects


class Finding(NamedTuple):
    objects: Objects
    densities: Tensor  # (2, H, W): after and before the threshold
    side: float  # of the examples, in pixels of the photo
    whole: bool  # whether all of the photo was looked at


@dataclass(frozen=True)
class Search:
    """One photo, and what is asked of it."""

    photo: Photo
    examples: BoxedPhoto
    negatives: np.ndarray  # drawn on this photo, if the examples are on another
    region: np.ndarray | None  # as one (1, 4) box
    head: RefinedHead
    weights: str
    context: ModelContext
    zoom: float = 1  # the size of this photo's objects against the examples'

    def reader(self, name: str, boxes: np.ndarray, enlargement: float = 1) -> Reader:
        lender, scale = self.examples.photo, self.head.scale
        rivals = [
            box
            for other, theirs in self.examples.classes.items()
            if other != name
            for box in theirs
        ]
        cell = cell_for(boxes, lender.size, scale) / enlargement
        longest = float(np.median((box_sides(boxes) / cell).max(1)))
        view = source = View.of(lender, self.head, self.context, cell, longest)
        if self.photo.key != lender.key:
            view = View.of(self.photo, self.head, self.context, source.cell * self.zoom, longest)
        unwanted = np.reshape([*self.examples.negatives, *rivals], (-1, 4))
        return Reader(view, source, boxes, unwanted, self.negatives, self.weights)

    def _on_the_lender(self, name: str, boxes: np.ndarray) -> Reader:
        return replace(self, photo=self.examples.photo, negatives=NO_BOXES).reader(name, boxes)

    def _hold_an_object(self, name: str, boxes: np.ndarray) -> bool:
        own = self._on_the_lender(name, boxes)
        return (
            boxed_heights(own.sample(own.surveyed), boxes).max() >= self.head.thresholds.usual_cut
        )

    def zoomed(self) -> "Search":
        if self.photo.key == self.examples.photo.key:
            return self
        name, boxes = next(iter(self.examples.classes.items()))
        group = max(self.size_groups(np.array(boxes)), key=len)
        own = self._on_the_lender(name, group)
        zoom = find_zoom(self.photo, own, lambda zoom: replace(self, zoom=zoom).reader(name, group))
        return replace(self, zoom=zoom)

    def size_groups(self, boxes: np.ndarray) -> list[np.ndarray]:
        """Boxes that one scale can serve, from the smallest to the largest."""
        sides, ratio = np.sqrt(box_sides(boxes).prod(1)), self.head.scale.size_ratio
        if not ratio or sides.max() <= ratio * sides.min():
            return [boxes]
        ordered = np.sort(sides)
        small = sides <= ordered[np.diff(np.log(ordered)).argmax()]
        return [*self.size_groups(boxes[small]), *self.size_groups(boxes[~small])]

    def find_class(self, name: str) -> list[Finding]:
        """A finding for each size of box, in which it keeps the objects of about that size."""
        groups = self.size_groups(np.array(self.examples.classes[name]))
        if len(groups) > 1:  # a stray box around nothing must not start a search at its own scale
            groups = [boxes for boxes in groups if self._hold_an_object(name, boxes)] or groups
        findings = [self._scan(name, boxes, closely=boxes is groups[0]) for boxes in groups]
        sides = np.array([finding.side for finding in findings])
        borders = [0, *np.sqrt(sides[1:] * sides[:-1]), np.inf]
        for number, finding in enumerate(findings):
            found = np.sqrt(finding.objects.sides.prod(1))
            fits = (found * SIZE_SLACK > borders[number]) & (
                found < borders[number + 1] * SIZE_SLACK
            )
            findings[number] = finding._replace(objects=finding.objects[fits])
        return findings

    def _windows(self, view: View, boxed: np.ndarray) -> list[Window]:
        if self.region is None or self.head.thresholds.likeness_share:  # that needs every dot
            return view.windows
        return view.touching(np.vstack([self.region, boxed]), REGION_MARGIN)

    def _scan(self, name: str, boxes: np.ndarray, closely: bool) -> Finding:
        reader, thresholds = self.reader(name, boxes).settled(), self.head.thresholds
        view, boxed = reader.view, boxes if reader.view is reader.source else NO_BOXES
        windows = self._windows(view, boxed)
        maps = reader.blend(windows, self.context.preview)
        # Borrowed boxes give no evidence here for the lower cut that two looks need.
        if looks_twice := len(boxed) and math.prod(view.grid) <= self.head.scale.two_looks_cells:
            second = reader.on_another_grid()
            maps = maps.averaged_with(second.blend(self._windows(second.view, boxed)))
        peaks = reader.peaks(maps)
        if self.head.scale.seeks_look_alikes:
            peaks = Objects.join([peaks, reader.look_alikes(maps, peaks)])
        peaks = reader.with_looks(peaks)
        # Evidence from around the boxes alone gives a region the cut of the whole photo.
        around_boxes = len(boxed) and len(view.windows) > 1 and not thresholds.likeness_share
        cut = cut_for(reader.sample(reader.surveyed) if around_boxes else peaks, boxed, thresholds)
        one_look_cut = cut * thresholds.one_look_gain
        cut = cut * thresholds.two_looks_gain if looks_twice else one_look_cut
        if closely and self.head.scale.closer_look_below and view.cell_side >= 1.5 * SMALLEST_CELL:
            peaks = self._with_closer_look(name, reader, windows, peaks, one_look_cut)
        if self.head.scale.weighs_rivals and (rival := reader.rival(self.examples.negatives)):
            peaks = _yielding(peaks, rival.peaks(rival.blend(windows)), cut)
        near_dot = max_pool2d(maps.centres.amax(0, keepdim=True), 5, 1, 2) >= cut
        return Finding(
            with_confidence(peaks, cut, thresholds),
            torch.cat([maps.density * near_dot, maps.density]).cpu(),
            float(np.sqrt(reader.shape.prod())) * view.cell_side,
            len(windows) == len(view.windows),
        )

    def _with_closer_look(
        self, name: str, reader: Reader, windows: list[Window], peaks: Objects, cut: float
    ) -> Objects:
        """Where many objects are too small for the scale, take the small ones from twice the scale."""
        small = self.head.scale.closer_look_below
        if not len(zones := reader.view.bounds(crowded_windows(reader, windows, cut))):
            return peaks
        closer = replace(self.reader(name, reader.boxes, 2), found_here=reader.found_here)
        finer = closer.with_looks(closer.peaks(closer.blend(closer.view.touching(zones))))

        def is_small_and_in_zone(objects: Objects, slack: float) -> np.ndarray:
            inside = _in_zones(objects, zones)
            return inside & (np.sqrt(objects.sides.prod(1)) < small * slack * reader.view.cell_side)

        kept = peaks[~is_small_and_in_zone(peaks, 1)], finer[is_small_and_in_zone(finer, 1.5)]
        return merged(list(kept), "peak", self.head.thresholds.clash * 1.5)


def _in_zones(objects: Objects, zones: np.ndarray) -> np.ndarray:
    points = objects.points[:, None]
    return np.all((points >= zones[:, :2]) & (points < zones[:, 2:]), 2).any(axis=1)


def _yielding(peaks: Objects, rivals: Objects, cut: float) -> Objects:
    """A peak falls below the cut where "not these", asked for in turn, give a higher one."""
    near = KDTree(rivals.points).query_ball_point(peaks.points, RIVAL_REACH * peaks.sides.min(1))
    own, theirs = peaks["peak"], np.array([rivals["peak"][rows].max(initial=0) for rows in near])
    beaten = np.minimum(own, 0.95 * cut) * own / np.maximum(own, theirs)
    return peaks.with_columns(peak=np.where(theirs > own, beaten, own))


def merged(tables: list[Objects], score: str, reach: float) -> Objects:
    """One table, in which an object that two claim goes to the higher score."""
    joined = Objects.join(tables)
    if len(tables) == 1:
        return joined
    origins = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return joined[suppress(joined.points, joined[score], reach * joined.sides.min(1), origins)]
