"""What a method gives for a photo, before sensitivity, regions and corrections apply."""

import math

import cv2
import numpy as np
from pydantic import FiniteFloat, model_validator

from counting.core.arrays import Bytes, Floats
from counting.core.lesson import LOOK_WIDTH
from counting.core.model import Box, Coordinate, Label, Model, Polygon
from counting.core.objects import Objects

MOST_DENSITY_CELLS = 250_000


def compact(density: np.ndarray, most_cells: int = MOST_DENSITY_CELLS) -> np.ndarray:
    """A density map summed over blocks until it is small enough to send and store."""
    block = math.ceil(math.sqrt(density.size / most_cells))
    if block == 1:
        return density.copy()
    size = [math.ceil(length / block) for length in density.shape[::-1]]
    small = cv2.resize(density, size, interpolation=cv2.INTER_AREA)
    return small * np.float32(density.size / small.size)


class WeightsIdentity(Model):
    sha256: str
    name: str | None = None  # of the file or repository, unless they came with Counting


class Taught(Model):
    """Each candidate's confidence and class, after learning from corrections and checked photos."""

    confidence: list[FiniteFloat]
    label: list[Label]
    outdated: bool = False  # the page has changed what it was learnt from


class Detection(Model):
    """Positions are in pixels of the upright, full-size photo."""

    backbone: str | None = None
    weights: WeightsIdentity | None = None
    objects: Objects | None = None  # all that any sensitivity keeps; None if the method gives none
    density: Floats  # objects per cell, after the threshold
    raw_density: Floats  # and before it
    extent: Box  # the part of the photo that the maps cover
    object_size: Coordinate = 0  # the typical side
    boxes: list[Box] = []  # the examples in this photo, given or found
    region: Polygon | None = None  # outside it, objects were not looked for
    notes: list[str] = []
    seconds: FiniteFloat = 0
    looks: Bytes | None = None  # a row for each of `objects`, to learn from
    taught: Taught | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "Detection":
        rows = len(self.objects or ())
        columns = (self.taught.confidence, self.taught.label) if self.taught else ()
        if self.looks is not None and self.looks.shape != (rows, LOOK_WIDTH):
            raise ValueError("the looks do not fit the objects")
        if any(len(column) != rows for column in columns):
            raise ValueError("what was learnt does not fit the objects")
        if not self.density.size or self.density.shape != self.raw_density.shape:
            raise ValueError("the densities do not fit together")
        return self

    @property
    def candidates(self) -> Objects | None:
        """The objects as learning has left them, with the confidence that they had `untaught`."""
        if self.objects is None:
            return None
        learnt = (
            {"confidence": self.taught.confidence, "label": self.taught.label}
            if self.taught
            else {}
        )
        return self.objects.with_columns(untaught=self.objects["confidence"], **learnt)

    @classmethod
    def of_nothing(cls, size: tuple[int, int], with_dots: bool, note: str) -> "Detection":
        blank, objects = np.zeros((1, 1), np.float32), Objects.at([], 1) if with_dots else None
        return cls(
            objects=objects, density=blank, raw_density=blank, extent=(0, 0, *size), notes=[note]
        )

    def coarsened(self, most_cells: int) -> "Detection":
        maps = {
            name: compact(getattr(self, name), most_cells) for name in ("density", "raw_density")
        }
        return self.changed(**maps)

    def relabelled(self, labels: list[int]) -> "Detection":
        """With `labels[n]` in place of each label n."""
        if self.objects is None:
            return self
        renamed = np.array(labels, int)[self.objects["label"]]
        return self.changed(objects=self.objects.with_columns(label=renamed))
