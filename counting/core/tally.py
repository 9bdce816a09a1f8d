"""A photo's count: its detection at the chosen sensitivity, corrected, filtered, and inside its regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from counting.core.corrections import CorrectedDots
from counting.core.detection import Detection
from counting.core.errors import InputError
from counting.core.geometry import inside
from counting.core.methods import METHODS
from counting.core.objects import Objects
from counting.core.options import DEFAULT_CLASS
from counting.core.outlines import BORDER, SHAPE_POWERS
from counting.core.photo import PixelSize
from counting.core.record import Entry, JobRecord
from counting.core.reliability import Reliability, reliability_of

SURE = 0.65  # a dot of lower confidence is drawn as doubtful
ROUNDING = 1e-9  # 1 - 0.7 is a little over 0.3
PIXELS = PixelSize(length=1, unit="px")
Counts = dict[str, int | float]


@dataclass(frozen=True, eq=False)
class Tally:
    """Positions are in pixels of the upright, full-size photo."""

    record: JobRecord
    entry: Entry

    @property
    def method(self) -> str:
        return self.record.method_of(self.entry)

    @property
    def is_counted(self) -> bool:
        return self.method in self.entry.detections

    @property
    def detection(self) -> Detection:
        if not self.is_counted:
            raise InputError(f"{self.entry.name} has no count yet. Draw a box first.")
        return self.entry.detections[self.method]

    @property
    def size(self) -> tuple[int, int]:
        """The photo's width and height."""
        return self.entry.size or (1, 1)

    @property
    def region(self) -> list[tuple[float, float]] | None:
        return self.record.region_of(self.entry)

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        """The named ones."""
        return {name: np.array(one) for name, one in self.record.regions_of(self.entry).items()}

    @property
    def pixel_size(self) -> PixelSize:
        stated = self.entry.own.pixel_size or self.record.measuring.pixel_size
        return stated or self.entry.facts.pixel_size or PIXELS

    @property
    def unit(self) -> str:
        """Of every length that is measured."""
        return self.pixel_size.unit

    def covers(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Which places are counted: those in the region and, if any are named, in one of them."""
        named = np.full(np.broadcast_shapes(x.shape, y.shape), not self.regions)
        for polygon in self.regions.values():
            named |= inside(polygon, x, y)
        return named & inside(np.array(self.region), x, y) if self.region else named

    @property
    def least_confidence(self) -> float:
        return 1 - self.record.sensitivity_of(self.entry) - ROUNDING

    @cached_property
    def corrected_dots(self) -> CorrectedDots | None:
        if (found := self.detection.candidates) is None:
            return None
        least, side = self.least_confidence, self.detection.object_size or max(self.size) / 30
        found = found.with_columns(raised=found["untaught"] < least)
        return CorrectedDots(
            found[found["confidence"] >= least], self.entry.corrections, (side, side)
        )

    @cached_property
    def unfiltered(self) -> Objects | None:
        """The dots in the regions, with whatever has been measured of them."""
        if not self.corrected_dots:
            return None
        dots, outlines = self.corrected_dots.dots, self.entry.outlines
        dots = dots[self.covers(dots["x"], dots["y"])]
        return (
            dots.with_columns(**outlines.measurements(dots.points, self.pixel_size.length))
            if outlines
            else dots
        )

    @property
    def lacks_outlines(self) -> bool:
        if (dots := self.unfiltered) is None:
            return False
        outlines = self.entry.outlines
        return not outlines or outlines.outdated or bool((outlines.rows_of(dots.points) < 0).any())

    @cached_property
    def objects(self) -> Objects | None:
        """The counted objects, or None where the method gives no dots. What is unmeasured passes."""
        if (dots := self.unfiltered) is None:
            return None
        measuring, failed = self.record.measuring, np.zeros(len(dots), bool)
        limits = measuring.filters | ({BORDER: (None, 0)} if measuring.exclude_edges else {})
        for name in limits.keys() & dots.keys():
            low, high = limits[name]
            failed |= (dots[name] < (-np.inf if low is None else low)) | (
                dots[name] > (np.inf if high is None else high)
            )
        return dots[~failed]

    @cached_property
    def _cell_centres(self) -> tuple[np.ndarray, np.ndarray]:
        left, top, right, bottom = self.extent
        rows, columns = self.detection.density.shape
        x = left + (np.arange(columns) + 0.5) * (right - left) / columns
        y = top + (np.arange(rows) + 0.5) * (bottom - top) / rows
        return x[None], y[:, None]

    @cached_property
    def density(self) -> np.ndarray:
        """Objects per cell, after the threshold."""
        return self.detection.density * self.covers(*self._cell_centres)

    @cached_property
    def raw_density(self) -> np.ndarray:
        """Objects per cell, before the threshold."""
        return self.detection.raw_density * self.covers(*self._cell_centres)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The part of the photo that the densities cover."""
        return self.detection.extent

    @property
    def count(self) -> int | float:
        return float(self.density.sum(dtype=float)) if self.objects is None else len(self.objects)

    @property
    def class_names(self) -> list[str]:
        """An object's label is an index into these."""
        return self.record.classes

    def _counts_in(self, polygon: np.ndarray | None) -> Counts:
        """An estimate is of the first boxed class, or else of anything."""
        if (objects := self.objects) is None:
            boxed = self.record.classes_on(self.entry) if METHODS[self.method].needs_boxes else {}
            density = (
                self.density
                if polygon is None
                else self.density * inside(polygon, *self._cell_centres)
            )
            return {next(iter(boxed), DEFAULT_CLASS): float(density.sum(dtype=float))}
        labels = (
            objects["label"]
            if polygon is None
            else objects["label"][inside(polygon, objects["x"], objects["y"])]
        )
        return dict(
            zip(
                self.class_names,
                np.bincount(labels, minlength=len(self.class_names)).tolist(),
                strict=True,
            )
        )

    @property
    def counts(self) -> Counts:
        """The count of each class."""
        return self._counts_in(None)

    @property
    def region_counts(self) -> dict[str, Counts]:
        """By a region's name, and then by class."""
        return {name: self._counts_in(polygon) for name, polygon in self.regions.items()}

    def area_of(self, name: str | None = None) -> float:
        """Of the counted part of the photo or of a named region, in square units."""
        part = shapely.box(0, 0, *self.size)
        named = [self.regions[name]] if name is not None else list(self.regions.values())
        whole = [self.region] if self.region else []
        for polygons in (one for one in (whole, named) if one):
            part = part.intersection(
                shapely.union_all([shapely.make_valid(shapely.Polygon(one)) for one in polygons])
            )
        return part.area * self.pixel_size.length**2

    @property
    def count_per_area(self) -> float:
        """Per square unit."""
        return self.count / (self.area_of() or np.inf)

    @property
    def reliability(self) -> Reliability:
        """How far the count can be trusted: "high", "fair" or "low"."""
        if self.entry.checked:
            return "high"
        if (candidates := self.detection.candidates) is None:
            return "low"
        settled = CorrectedDots(candidates, self.entry.corrections, (1, 1)).overruled.values()
        open_ones = np.delete(np.arange(len(candidates)), list(settled))
        confidences = candidates["confidence"][
            open_ones[self.covers(candidates["x"], candidates["y"])[open_ones]]
        ]
        return reliability_of(confidences, self.least_confidence, len(self.unfiltered or ()))

    @property
    def limits_in_words(self) -> list[str]:
        """What leaves objects out of the count."""
        words = ["not cut by the border"] * self.record.measuring.exclude_edges
        for name, (low, high) in self.record.measuring.filters.items():
            unit = ["", f" {self.unit}", f" {self.unit}²"][SHAPE_POWERS.get(name, 0)]
            ends = [
                f"{word} {end:g}"
                for word, end in (("from", low), ("up to", high))
                if end is not None
            ]
            words.append(f"{name} {' '.join(ends)}{unit}")
        return words if self.objects is not None else []

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [*self.entry.facts.notes, *self.detection.notes]
        if words := self.limits_in_words:
            notes.append(f"Only these are counted: {'; '.join(words)}.")
        if self.entry.outlines and (
            unknown := self.record.measuring.filters.keys() - self.entry.outlines.values.keys()
        ):
            notes.append(
                f"This photo has no {', '.join(sorted(unknown))}, so that limit leaves nothing out."
            )
        return tuple(notes)

    @property
    def seconds(self) -> float:
        return self.detection.seconds


def panel_tallies(record: JobRecord, entry: Entry) -> list[Tally]:
    """A comparison's panels, each as its method gave it: uncorrected, at its own sensitivity."""
    tallies = []
    for panel in entry.panels:
        detections = {panel.settings.method: panel.detection} if panel.detection else {}
        own = entry.own.changed(sensitivity=None)
        alone = entry.changed(
            detections=detections, corrections=[], outlines=None, own=own, error=panel.error
        )
        tallies.append(Tally(record.changed(settings=panel.settings, photos=[alone]), alone))
    return tallies
