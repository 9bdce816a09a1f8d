"""The outlines of a photo's objects, what they measure, and which measurements a count lets through."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import Field, FiniteFloat, model_validator

from counting.core.limits import MAX_OUTLINE_CORNERS
from counting.core.model import Coordinate, Model, Point
from counting.core.photo import PixelSize

# Each measurement, and the power of the unit of length that it is in.
SHAPE_POWERS = {"area": 2, "diameter": 1, "length": 1, "width": 1, "perimeter": 1, "roundness": 0}
MEAN_PREFIX = "mean_"  # then a channel's name
BORDER = "touches_border"
BORDER_PIXELS = 1  # an outline this near the photo's edge is cut by it
Limits = tuple[FiniteFloat | None, FiniteFloat | None]


class Redrawn(Model):
    """A person's word on the object at a place: its true outline, or None to leave it unmeasured."""

    at: Point
    polygon: Annotated[list[Point], Field(min_length=3, max_length=MAX_OUTLINE_CORNERS)] | None


class Measuring(Model):
    pixel_size: PixelSize | None = None  # in place of what the files say
    exclude_edges: bool = False
    filters: dict[str, Limits] = Field(default={}, max_length=50)  # in the photo's unit

    @property
    def decides_the_count(self) -> bool:
        return self.exclude_edges or bool(self.filters)


class Outlines(Model):
    """A row for each dot that has been outlined. Lengths are in pixels."""

    points: list[Point]
    polygons: list[list[Coordinate]]  # x, y, x, y, ...
    values: dict[str, list[FiniteFloat | None]]  # None for an object that is left unmeasured
    outdated: bool = False  # the page has changed what was redrawn

    @model_validator(mode="after")
    def _is_whole(self) -> "Outlines":
        if {len(self.polygons), *map(len, self.values.values())} != {len(self.points)}:
            raise ValueError("the outlines' columns differ in length")
        if any(len(one) < 6 or len(one) % 2 for one in self.polygons):
            raise ValueError("an outline is not a polygon")
        if not self.values.keys() >= {*SHAPE_POWERS, BORDER}:
            raise ValueError("a measurement is missing")
        return self

    @cached_property
    def _rows(self) -> dict[Point, int]:
        return {point: row for row, point in enumerate(self.points)}

    def rows_of(self, points: np.ndarray) -> np.ndarray:
        """-1 for a dot that has no outline yet."""
        return np.array([self._rows.get((x, y), -1) for x, y in points.tolist()], int)

    def measurements(self, points: np.ndarray, pixel: float) -> dict[str, np.ndarray]:
        """Of the dots at these points, for a pixel of that length. NaN where there are none."""
        rows = self.rows_of(points)
        return {
            name: np.array([*column, None], float)[rows] * pixel ** SHAPE_POWERS.get(name, 0)
            for name, column in self.values.items()
        }


def tidy(
    polygons: Sequence[shapely.Polygon], size: tuple[int, int], taken: Sequence[Any] = ()
) -> np.ndarray:
    """Each as one valid piece inside the photo, clear of those before it and of the `taken` ones."""
    shapes = shapely.clip_by_rect(shapely.make_valid(np.array(polygons, object)), 0, 0, *size)
    every = np.concatenate([np.array(taken, object), shapes])
    later, earlier = shapely.STRtree(every).query(shapes, "intersects")
    for row, other in zip(later.tolist(), earlier.tolist(), strict=True):
        if (
            other < row + len(taken)
            and (rest := shapes[row].difference(every[other])).area > 0.2 * shapes[row].area
        ):
            shapes[row] = rest
    for row in np.flatnonzero(
        (shapely.get_type_id(shapes) != shapely.GeometryType.POLYGON) | shapely.is_empty(shapes)
    ).tolist():
        parts = [one for one in shapely.get_parts(shapely.get_parts(shapes[row])) if one.area]
        shapes[row] = (
            max(parts, key=lambda one: one.area) if parts else polygons[row].convex_hull.buffer(0.5)
        )
    return shapely.polygons(shapely.get_exterior_ring(shapes))


def measure_shapes(polygons: np.ndarray, size: tuple[int, int]) -> dict[str, np.ndarray]:
    """SHAPE_POWERS and BORDER. Length and width are the largest and smallest distance between calipers."""
    area, perimeter, bounds = (
        shapely.area(polygons),
        shapely.length(polygons),
        shapely.bounds(polygons),
    )
    calipers = []
    for hull in shapely.convex_hull(polygons):
        corners = shapely.get_coordinates(hull) @ (1, 1j)
        sides = np.diff(corners)
        across = ((corners - corners[:-1, None]) * (sides.conj() / np.abs(sides))[:, None]).imag
        calipers.append((np.abs(corners - corners[:, None]).max(), np.abs(across).max(1).min()))
    length, width = np.reshape(calipers, (-1, 2)).T
    margins = np.hstack([bounds[:, :2], size - bounds[:, 2:]])
    return {
        "area": area,
        "diameter": 2 * np.sqrt(area / math.pi),
        "length": length,
        "width": width,
        "perimeter": perimeter,
        "roundness": 4 * math.pi * area / perimeter**2,
        BORDER: (margins <= BORDER_PIXELS).any(1).astype(float),
    }
