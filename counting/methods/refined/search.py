"""For each class and size of box, choose a scale and turn the maps into objects."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from counting.core.geometry import box_sides
from counting.core.objects import Objects
from counting.core.options import BoxedPhoto
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.engine.tiles import Window
from counting.methods.refined.confidence import (
    boxed_heights,
    cut_for,
    weighed,
    with_confidence,
)
from counting.methods.refined.maps import Maps
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.other_sizes import OtherSizes
from counting.methods.refined.reader import Reader
from counting.methods.refined.rivals import blind_to_rivals, of_the_same_size, without_rivals
from counting.methods.refined.sought import Boxed, Sought
from counting.methods.refined.views import View, cell_for
from counting.methods.refined.zoom import find_zoom

NO_BOXES = np.zeros((0, 4))
REGION_MARGIN = 2  # cells beyond a region whose maps can decide a dot inside it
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
    found: bool  # whether a model chose the examples
    zoom: float = 1  # the size of this photo's objects against the examples'

    @property
    def borrows(self) -> bool:
        return self.photo.key != self.examples.photo.key

    def reader(self, name: str, boxes: np.ndarray) -> Reader:
        """Its examples' `unwanted` are the negatives on each photo, and then the other classes' boxes."""
        lender, scale, classes = self.examples.photo, self.head.scale, self.examples.classes
        others = np.reshape(
            [box for one in classes if one != name for box in classes[one]], (-1, 4)
        )
        cell = cell_for(boxes, lender.size, scale)
        longest = float(np.median((box_sides(boxes) / cell).max(1)))
        source = View.of(lender, self.head, self.context, cell, longest)
        if scale.skips_bare_ground:  # by every class's boxes, so that classes share features
            source = replace(source, faintest=source.least_contrast(np.vstack([boxes, others])))
        view = source.of_another(self.photo, self.zoom) if self.borrows else source
        negatives = np.reshape(self.examples.negatives, (-1, 4))
        unwanted = [Boxed(source, negatives), Boxed(view, self.negatives), Boxed(source, others)]
        return Reader(view, Sought([Boxed(source, boxes)], unwanted), self.weights)

    def _rivals(self, name: str, reader: Reader) -> list[Reader]:
        """A reader for the negatives and for each other class, where they are of the examples' size."""
        if not self.head.scale.weighs_rivals:
            return []
        wanted, side = reader.sought.wanted, reader.sought.side
        rivals = [
            self._settled(self.reader(other, boxes))
            for other, theirs in self.examples.classes.items()
            for boxes in self.size_groups(np.array(theirs))
            if other != name and of_the_same_size(Boxed(wanted[0].view, boxes), side).any()
        ]
        negatives = [one.only(of_the_same_size(one, side)) for one in reader.sought.unwanted[:2]]
        if negatives := [one for one in negatives if len(one.boxes)]:
            rivals.append(replace(reader, sought=Sought(negatives, wanted)))
        return rivals

    def _settled(self, reader: Reader) -> Reader:
        return reader.settled() if self.borrows and self.head.scale.settles else reader

    def _on_the_lender(self, name: str, boxes: np.ndarray) -> Reader:
        return replace(self, photo=self.examples.photo, negatives=NO_BOXES).reader(name, boxes)

    def _hold_an_object(self, name: str, boxes: np.ndarray) -> bool:
        own = self._on_the_lender(name, boxes)
        heights = boxed_heights(own.sample(own.sought.wanted[0].homes), boxes)
        return heights.max() >= self.head.thresholds.usual_cut

    def zoomed(self) -> "Search":
        if not self.borrows:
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
        findings = [
            self._scan(name, boxes, boxes is groups[0], boxes is groups[-1]) for boxes in groups
        ]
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

    def _scan(self, name: str, boxes: np.ndarray, smallest: bool, largest: bool) -> Finding:
        reader, boxed = self._settled(self.reader(name, boxes)), NO_BOXES if self.borrows else boxes
        view, windows = reader.view, self._windows(reader.view, boxed)
        maps = reader.blend(windows, self.context.preview)
        # The head finds objects best if it need not also tell look-alikes apart.
        rivals = self._rivals(name, reader)
        finder = blind_to_rivals(reader) if rivals else reader
        first_look = finder.blend(windows) if rivals else maps
        peaks, cut = self._peaks(finder, first_look, boxed, smallest, largest)
        if rivals:
            peaks = without_rivals(peaks, finder, [reader, *rivals], cut)
        near_dot = max_pool2d(maps.centres.amax(0, keepdim=True), 5, 1, 2) >= cut
        return Finding(
            with_confidence(peaks, cut, self.head.thresholds),
            torch.cat([maps.density * near_dot, maps.density]).cpu(),
            reader.sought.side * view.cell_side,
            len(windows) == len(view.windows),
        )

    def _peaks(
        self, reader: Reader, maps: Maps, boxed: np.ndarray, smallest: bool, largest: bool
    ) -> tuple[Objects, float]:
        """The candidates in a first look's maps and in any further looks, and the height that counts."""
        view, scale, thresholds = reader.view, self.head.scale, self.head.thresholds
        if twice := scale.looks_twice(math.prod(view.grid), self.borrows):
            second = replace(reader, view=view.on_another_grid())
            maps = maps.averaged_with(second.blend(self._windows(second.view, boxed)))
        peaks = reader.peaks(maps)
        if scale.seeks_look_alikes:
            peaks = Objects.join([peaks, reader.look_alikes(maps, peaks)])
        peaks = reader.with_looks(peaks)
        # Evidence from around the boxes alone gives a region the cut of the whole photo.
        surveyed = reader.sought.wanted[-1]
        around = reader.sample(surveyed.homes if surveyed.view is view else [])
        around_boxes = len(boxed) and len(view.windows) > 1 and not thresholds.likeness_share
        cut = cut_for(around if around_boxes else peaks, boxed, thresholds, self.found)
        one_look_cut = cut * thresholds.one_look_gain
        peaks = weighed(peaks, self.photo.size, thresholds)
        if scale.closer_look_below:
            others = OtherSizes(reader, self._windows(view, boxed), one_look_cut, around)
            peaks = others.with_smaller(peaks) if smallest else peaks
            peaks = others.with_larger(peaks) if largest else peaks
        return peaks, cut * thresholds.two_looks_gain if twice else one_look_cut
