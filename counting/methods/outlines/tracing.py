"""From dots to polygons that do not overlap."""

from collections.abc import Sequence
from functools import cache

import contourpy
import cv2
import numpy as np
import shapely
import torch
from scipy.spatial import KDTree

from counting.core.objects import Objects
from counting.engine.precision import mixed_precision
from counting.engine.weight_files import locate_weights
from counting.engine.weights import load_network
from counting.methods.outlines import crops
from counting.methods.outlines.network import Outliner

FIRST_SPAN = 2.1  # times the side that the count gave an object
FITTED_SPAN = 1.7  # times an outline's own extent
WIDER_SPAN = 2.6  # likewise, if the crop cut it
LONG = 4  # length to width, from which the first crop has the examples' shape
MOST_LOOKS = 3
BATCH = 32
OUTSIDE = -8.0  # the logit beyond a crop
NEIGHBOURS = 12
CPU = torch.device("cpu")


@cache
def shipped_outliner() -> Outliner:
    network = load_network(Outliner, "outlines", locate_weights(None, "outlines"))
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _contour(logits: np.ndarray, frame: np.ndarray, dot: np.ndarray) -> np.ndarray | None:
    """In the photo: the edge of the part that holds the dot, or else of the largest."""
    padded = cv2.copyMakeBorder(logits, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[OUTSIDE])
    lines = contourpy.contour_generator(z=padded, line_type="Separate").lines(0)
    edges = [
        crops.apply(frame, np.asarray(line) - 0.5).astype(np.float32)
        for line in lines
        if len(line) > 3
    ]

    def merit(edge: np.ndarray) -> float:
        return cv2.contourArea(edge) * (
            5 if cv2.pointPolygonTest(edge, dot.tolist(), False) >= 0 else 1
        )

    return None if not edges else edges[0] if len(edges) == 1 else max(edges, key=merit)


def _better_frame(
    logits: np.ndarray, frame: np.ndarray, edge: np.ndarray | None
) -> np.ndarray | None:
    """For another look, if this one cut the object or showed it too small."""
    if edge is None:
        return None
    rim = np.concatenate([logits[0], logits[-1], logits[:, 0], logits[:, -1]])
    if (rim > 0).sum() > 2:
        return crops.fitted_frame(edge, WIDER_SPAN)
    fitted = crops.fitted_frame(edge, FITTED_SPAN)
    areas = [abs(np.linalg.det(one[:, :2])) for one in (fitted, frame)]
    return fitted if areas[0] < 0.35 * areas[1] and areas[1] > 0.2 else None


class Tracer:
    """Outlines some of a photo's objects, among all of its dots."""

    def __init__(
        self, pixels: np.ndarray, objects: Objects, network: Outliner | None = None
    ) -> None:
        self._pyramid, self._size = crops.Pyramid(pixels), pixels.shape[1::-1]
        self._network, self._points = network or shipped_outliner(), objects.points
        sides = objects.sides.clip(2, max(self._size))
        self._sides, length = np.sqrt(sides.prod(1)), sides.max(1, keepdims=True)
        stretch = length / sides.min(1, keepdims=True)
        self._first_spans = np.where(
            stretch > LONG,
            FITTED_SPAN * np.maximum(sides, length / 4),
            FIRST_SPAN * self._sides[:, None] * stretch**0.25,
        )
        many = range(2, min(NEIGHBOURS + 2, len(objects) + 1))
        self.neighbours = (
            KDTree(self._points).query(self._points, many)[1] if many else np.zeros((1, 0), int)
        )
        self._seen: dict[
            int, tuple[np.ndarray, np.ndarray, np.ndarray | None]
        ] = {}  # logits, frame, edge

    def _look(self, frames: dict[int, np.ndarray]) -> None:
        rows = list(frames)
        for batch in (rows[start : start + BATCH] for start in range(0, len(rows), BATCH)):
            inputs = [
                crops.network_input(
                    self._pyramid.crop(frames[row]),
                    frames[row],
                    self._points[row],
                    self._points[self.neighbours[row]],
                )
                for row in batch
            ]
            with torch.inference_mode(), mixed_precision(CPU):
                logits = self._network(torch.from_numpy(np.stack(inputs))).numpy()
            for row, one in zip(batch, logits, strict=True):
                self._seen[row] = (
                    one.astype(np.float16),
                    frames[row],
                    _contour(one, frames[row], self._points[row]),
                )

    def trace(self, rows: Sequence[int]) -> list[shapely.Polygon]:
        needed = np.union1d(rows, self.neighbours[list(rows)].ravel()).astype(int).tolist()
        frames = {
            row: crops.frame_around(self._points[row], self._first_spans[row]) for row in needed
        }
        for _ in range(MOST_LOOKS):
            self._look(frames)
            frames = {
                row: frame
                for row in frames
                if (frame := _better_frame(*self._seen[row])) is not None
            }
        bounds = {
            row: np.concatenate([edge.min(0), edge.max(0)])
            for row, (_, _, edge) in self._seen.items()
            if edge is not None
        }
        return [self._polygon(row, bounds) for row in rows]

    def _polygon(self, row: int, bounds: dict[int, np.ndarray]) -> shapely.Polygon:
        """Where two objects claim a place, it goes to the surer."""
        logits, frame, edge = self._seen[row]
        rivals = [
            other for other in self.neighbours[row].tolist()
            if edge is not None and other in bounds
            and (bounds[other][:2] < bounds[row][2:]).all() and (bounds[other][2:] > bounds[row][:2]).all()
        ]  # fmt: skip
        if rivals:
            own = field = logits.astype(np.float32)
            for theirs, their_frame, _ in map(self._seen.__getitem__, rivals):
                between = cv2.invertAffineTransform(their_frame) @ np.vstack([frame, (0, 0, 1)])
                field = np.minimum(
                    field,
                    own - crops.sample(theirs.astype(np.float32), between, borderValue=OUTSIDE),
                )
            edge = _contour(field, frame, self._points[row])
        if edge is None:  # nothing shows there, so it is taken to be like the others
            return shapely.Point(self._points[row]).buffer(self._sides[row] / 2, 4)
        step = np.sqrt(abs(np.linalg.det(frame[:, :2])))
        return shapely.Polygon(edge).simplify(0.15 * step)
