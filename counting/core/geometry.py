"""Boxes and polygons, in pixels of the upright, full-size photo."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from counting.core.errors import InputError
from counting.core.limits import CIRCLE_CORNERS, MAX_BOXES, MAX_REGION_CORNERS


def rows_of_numbers(values: Any, width: int, most: int, plural: str, form: str) -> np.ndarray:
    try:
        if len(values) > most:
            raise InputError(f"There are {len(values)} {plural}, over the limit of {most}.")
        rows = np.array(values, dtype=float)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Give the {plural} as a list of {form}.") from error
    if rows.size and rows.shape[1:] != (width,):
        raise InputError(f"Give the {plural} as a list of {form}.")
    if not np.isfinite(rows).all():
        raise InputError(f"The {plural} must be finite numbers, not NaN, infinite or missing.")
    return rows.reshape(-1, width)


def describe_box(box: np.ndarray) -> str:
    return "(" + ", ".join(f"{value:g}" for value in box) + ")"


def parse_boxes(values: Any, plural: str = "boxes") -> np.ndarray:
    """(N, 4) boxes as left, top, right, bottom, whichever corners were given."""
    given = rows_of_numbers(
        () if values is None else values, 4, MAX_BOXES, plural, "(x1, y1, x2, y2)"
    )
    boxes = np.sort(given.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    boxes = boxes.clip(-1e9, 1e9)
    for box in boxes[(boxes[:, 2:] == boxes[:, :2]).any(1)]:
        raise InputError(f"The box {describe_box(box)} is flat. Give it both a width and a height.")
    return boxes


def clip_boxes(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    clipped = boxes.clip(0, np.tile(size, 2))
    for box in boxes[(box_sides(clipped) == 0).any(1)]:
        raise InputError(
            f"The box {describe_box(box)} lies outside the {size[0]} x {size[1]} photo. "
            "Give boxes in pixels of the upright photo."
        )
    return clipped


def box_sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:] - boxes[:, :2]


def typical_shape(boxes: np.ndarray) -> np.ndarray:
    """The geometric means of the boxes' widths and of their heights."""
    return np.exp(np.log(box_sides(boxes)).mean(0))


def typical_side(boxes: np.ndarray) -> float:
    """The geometric mean of the boxes' widths and heights."""
    return float(np.exp(np.log(box_sides(boxes)).mean()))


def parse_region(values: Any) -> np.ndarray:
    """A polygon's (N, 2) corners, also from a rectangle's opposite two or a circle's x, y and radius."""
    if isinstance(values, list | tuple) and [isinstance(one, Real) for one in values] == [True] * 3:
        turns = np.linspace(0, 2 * np.pi, CIRCLE_CORNERS, endpoint=False)
        values = values[:2] + values[2] * np.column_stack([np.cos(turns), np.sin(turns)])
    corners = rows_of_numbers(values, 2, MAX_REGION_CORNERS, "region corners", "(x, y)").clip(
        -1e9, 1e9
    )
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    if len(corners) < 3 or np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise InputError(
            "The region has no area. Give two opposite corners, or three or more of a polygon."
        )
    return corners


def inside(polygon: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which points (x and y broadcast together) are in the polygon.

    A point on an edge that two polygons share is in exactly one, so their counts add up.
    """
    crossed = np.zeros(np.broadcast_shapes(x.shape, y.shape), bool)
    for edge in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        (x1, y1), (x2, y2) = sorted(edge, key=lambda corner: corner[1])
        if y1 < y2:
            crossed ^= (
                (y >= y1) & (y < y2) & (x < x1 + (y.clip(y1, y2) - y1) / (y2 - y1) * (x2 - x1))
            )
    return crossed


def match_points(first: np.ndarray, second: np.ndarray, radius: float) -> np.ndarray:
    """(N, 2) rows of the largest, and then closest, one-to-one matching of points within `radius`."""
    if not len(first) or not len(second):
        return np.zeros((0, 2), int)
    pairs = KDTree(first).sparse_distance_matrix(KDTree(second), radius, output_type="ndarray")
    # Each of `first` may also stay alone, at a cost that no shorter distances can make up for.
    alone = np.arange(len(first))
    costs = np.concatenate(
        [1 + pairs["v"] / max(radius, 1e-9), np.full(len(first), 3.0 + len(first))]
    )
    places = np.concatenate([pairs["i"], alone]), np.concatenate([pairs["j"], len(second) + alone])
    graph = csr_array(
        (costs, [one.astype(np.int32) for one in places]), (len(first), len(second) + len(first))
    )
    matched = np.column_stack(min_weight_full_bipartite_matching(graph))
    return matched[matched[:, 1] < len(second)]
