"""A photo's count: its detection at the chosen sensitivity, corrected, and inside its region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from counting.core.corrections import CorrectedDots
from counting.core.detection import Detection
from counting.core.errors import InputError
from counting.core.geometry import inside
from counting.core.methods import METHODS
from counting.core.objects import Objects
from counting.core.options import DEFAULT_CLASS
from counting.core.record import Entry, JobRecord

SURE = 0.65  # a dot of lower confidence is drawn as doubtful
ROUNDING = 1e-9  # 1 - 0.7 is a little over 0.3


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
    def corrected_dots(self) -> CorrectedDots | None:
        if (found := self.detection.objects) is None:
            return None
        least = 1 - self.record.sensitivity_of(self.entry) - ROUNDING
        side = self.detection.object_size or max(self.size) / 30
        return CorrectedDots(
            found[found["confidence"] >= least], self.entry.corrections, (side, side)
        )

    @cached_property
    def objects(self) -> Objects | None:
        """The counted objects, or None where the method gives no dots."""
        return self.corrected_dots.within(self.region) if self.corrected_dots else None

    @cached_property
    def _region_mask(self) -> np.ndarray | bool:
        if not self.region:
            return True
        left, top, right, bottom = self.extent
        rows, columns = self.detection.density.shape
        x = left + (np.arange(columns) + 0.5) * (right - left) / columns
        y = top + (np.arange(rows) + 0.5) * (bottom - top) / rows
        return inside(np.array(self.region), x[None], y[:, None])

    @cached_property
    def density(self) -> np.ndarray:
        """Objects per cell, after the threshold."""
        return self.detection.density * self._region_mask

    @cached_property
    def raw_density(self) -> np.ndarray:
        """Objects per cell, before the threshold."""
        return self.detection.raw_density * self._region_mask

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

    @property
    def counts(self) -> dict[str, int | float]:
        """The count of each class. An estimate is of the first boxed class, or else of anything."""
        if self.objects is None:
            boxed = self.record.classes_on(self.entry) if METHODS[self.method].needs_boxes else {}
            return {next(iter(boxed), DEFAULT_CLASS): self.count}
        totals = np.bincount(self.objects["label"], minlength=len(self.class_names))
        return dict(zip(self.class_names, totals.tolist(), strict=True))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.entry.facts.notes, *self.detection.notes)

    @property
    def seconds(self) -> float:
        return self.detection.seconds


def panel_tallies(record: JobRecord, entry: Entry) -> list[Tally]:
    """A comparison's panels, each as its method gave it: uncorrected, at its own sensitivity."""
    tallies = []
    for panel in entry.panels:
        detections = {panel.settings.method: panel.detection} if panel.detection else {}
        own = entry.own.changed(sensitivity=None)
        alone = entry.changed(detections=detections, corrections=[], own=own, error=panel.error)
        tallies.append(Tally(record.changed(settings=panel.settings, photos=[alone]), alone))
    return tallies
