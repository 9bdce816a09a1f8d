"""Give each of a photo's dots an outline and its measurements, keeping those that still hold."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from counting.core.model import Point
from counting.core.objects import Objects
from counting.core.outlines import MEAN_PREFIX, Outlines, measure_shapes, tidy
from counting.core.photo import Photo
from counting.core.record import Entry
from counting.drawing.masks import cover
from counting.io.images import channel_values
from counting.methods.outlines.tracing import Tracer

TOUCHING = (
    1.3  # times an object's longer side: a dot that comes or goes this near may change its outline
)


def _stale_rows(dots: Objects, old: Outlines | None) -> np.ndarray:
    if not old or old.outdated:
        return np.arange(len(dots))
    rows = old.rows_of(dots.points)
    gone = np.delete(np.reshape(old.points, (-1, 2)), rows[rows >= 0], 0)
    changed = KDTree(np.vstack([gone, dots.points[rows < 0]]))
    return np.flatnonzero(changed.query(dots.points)[0] <= TOUCHING * dots.sides.max(1))


def _channel_means(photo: Photo, polygons: np.ndarray) -> dict[str, np.ndarray]:
    names, values, no_data = channel_values(photo)
    means = np.full((len(polygons), len(names)), np.nan)
    for row, polygon in enumerate(polygons):
        place, covered = cover(shapely.get_coordinates(polygon), photo.size)
        samples = values[place].reshape(covered.size, -1).compress(covered.ravel(), 0)
        samples = samples.T.astype(float, order="C")
        valid = np.isfinite(samples) & (samples != no_data)
        np.divide(np.where(valid, samples, 0).sum(1), valid.sum(1), means[row], where=valid.any(1))
    return {MEAN_PREFIX + name: column for name, column in zip(names, means.T, strict=True)}


def outline(photo: Photo, entry: Entry, dots: Objects) -> Outlines:
    """For these dots, of which `entry.outlines` may hold some."""
    old, points, stale = entry.outlines, dots.points, _stale_rows(dots, entry.outlines)
    said: dict[int, list[Point] | None] = {}  # the person's last word on each dot
    for one in entry.redrawn if len(dots) else ():
        spans = np.linalg.norm((points - one.at) / np.maximum(dots.sides / 2, 1), axis=1)
        said |= {int(spans.argmin()): one.polygon} if spans.min() <= 1 else {}
    drawn = [row for row in stale.tolist() if said.get(row)]
    traced = [row for row in stale.tolist() if not said.get(row)]
    kept = np.setdiff1d(np.arange(len(dots)), stale)
    old_rows = old.rows_of(points[kept]).tolist() if old else []
    polygons = [old.polygons[row] for row in old_rows] if old else []

    fresh = [shapely.Polygon(said[row]) for row in drawn]
    fresh += Tracer(photo.pixels, dots).trace(traced) if traced else []
    shapes = tidy(
        fresh, photo.size, [shapely.Polygon(np.reshape(one, (-1, 2))) for one in polygons]
    )
    left_out = np.array([said.get(row, True) is None for row in (*drawn, *traced)], np.bool_)
    values = {}
    for name, column in (
        measure_shapes(shapes, photo.size) | _channel_means(photo, shapes)
    ).items():
        before = [old.values[name][row] for row in old_rows] if old else []
        missing = left_out | np.isnan(column)
        values[name] = before + [
            None if gap else float(f"{one:.6g}") for one, gap in zip(column, missing, strict=True)
        ]
    return Outlines(
        points=points[[*kept, *drawn, *traced]].tolist(),
        polygons=polygons
        + [shapely.get_coordinates(one)[:-1].round(2).ravel().tolist() for one in shapes],
        values=values,
    )
