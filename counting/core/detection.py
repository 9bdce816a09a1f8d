"""What a method gives for a photo, before sensitivity, regions and corrections apply."""

import base64
import math
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import FiniteFloat, PlainSerializer, PlainValidator

from counting.core.model import Box, Coordinate, Model, Polygon
from counting.core.objects import Objects

MOST_DENSITY_CELLS = 250_000


def _decode_map(value: Any) -> np.ndarray:
    try:
        if not isinstance(value, np.ndarray):
            values = np.frombuffer(base64.b64decode(value["values"]), "<f4")
            value = values.reshape(value["rows"], value["columns"])
    except (KeyError, TypeError) as error:
        raise ValueError("a density is not rows, columns and values") from error
    if not value.size or not np.isfinite(value).all():
        raise ValueError("a density is not a finite number")
    return value


def _encode_map(array: np.ndarray) -> dict[str, Any]:
    values = base64.b64encode(array.astype("<f4").tobytes()).decode()
    return {"rows": array.shape[0], "columns": array.shape[1], "values": values}


DensityMap = Annotated[np.ndarray, PlainValidator(_decode_map), PlainSerializer(_encode_map)]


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


class Detection(Model):
    """Positions are in pixels of the upright, full-size photo."""

    backbone: str | None = None
    weights: WeightsIdentity | None = None
    objects: Objects | None = None  # all that any sensitivity keeps; None if the method gives none
    density: DensityMap  # objects per cell, after the threshold
    raw_density: DensityMap  # and before it
    extent: Box  # the part of the photo that the maps cover
    object_size: Coordinate = 0  # the typical side
    boxes: list[Box] = []  # the examples in this photo, given or found
    region: Polygon | None = None  # outside it, objects were not looked for
    notes: list[str] = []
    seconds: FiniteFloat = 0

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
