"""A photo at the scale that suits its objects, split into windows for the backbone."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from counting.backbones.bare_ground import contrast
from counting.core.backbones import find_backbone
from counting.core.geometry import box_sides, typical_shape, typical_side
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.engine.precision import mixed_precision, working_precision
from counting.engine.tiles import Tile, Window, cover, grid_for
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.settings import Scale
from counting.methods.refined.similarity import COLOURS_PER_CELL, describe_boxes

# Lengths are in feature cells.
LARGEST_OBJECT_CELLS = 4.3  # allowed when the photo would otherwise be under SMALL_GRID
THINNEST_CELLS = 1.5
LONGEST_SHAPE, MOST_STRETCH = 2.5, 4  # length to thickness, and how far it may be reduced
SMALLEST_CELL = 1.75  # pixels: enlarging further shows nothing new
SMALL_GRID = 24
OTHER_GRID = 0.9
BUSIEST = 3  # windows
BARE_SHARE = 0.15  # of the faintest example's contrast, under which a window is skipped
THIN_SHARE, MOST_BARE = 0.3, 16  # and under which few patches are encoded, up to a limit
SHORT_OBJECT, LARGE_GRID = 2.8, 4000
LONG_OBJECT, LONG_WINDOW, LONG_OVERLAP = 7, 32, 12


def cell_for(boxes: np.ndarray, size: tuple[int, int], scale: Scale) -> np.ndarray:
    """The width and height, in pixels, of a feature cell that suits objects like `boxes`.

    Long objects that all lie one way are shortened, as the centre of a long one is hard to place.
    """
    shape = typical_shape(boxes)
    stretch = np.clip(shape.max() / shape.min() / LONGEST_SHAPE, 1, MOST_STRETCH)
    stretch = 2 ** (np.round(2 * np.log2(stretch)) / 2)  # in steps, like the scale
    proportions = np.where(shape == shape.max(), stretch, 1) / np.sqrt(stretch)
    side, photo_side = typical_side(boxes), math.sqrt(size[0] * size[1])
    affordable = math.sqrt(scale.affordable_cells) * side / photo_side
    object_cells = np.clip(affordable, scale.fewest_object_cells, scale.object_cells)
    thickness = np.exp(np.log((box_sides(boxes) / proportions).min(1)).mean())
    finer = min(side / object_cells, thickness / THINNEST_CELLS, photo_side / SMALL_GRID)
    return max(finer, side / LARGEST_OBJECT_CELLS, SMALLEST_CELL) * proportions


@dataclass(frozen=True, eq=False)
class View:
    photo: Photo
    head: RefinedHead
    context: ModelContext
    grid: tuple[int, int]
    longest: float  # an object's length: windows overlap enough to show it whole
    faintest: float = 0  # the contrast of the faintest example, far under which ground is bare

    @classmethod
    def of(
        cls,
        photo: Photo,
        head: RefinedHead,
        context: ModelContext,
        cell: np.ndarray,
        longest: float,
    ) -> "View":
        return cls(photo, head, context, grid_for(photo.size, cell, least=3), longest)

    def of_another(self, photo: Photo, zoom: float) -> "View":
        """Of a photo whose objects are `zoom` times as large."""
        return replace(self, photo=photo, grid=grid_for(photo.size, self.cell * zoom, least=3))

    def enlarged(self, times: float) -> "View":
        return self.of_another(self.photo, 1 / times)

    def on_another_grid(self) -> "View":
        """One whose cells fall elsewhere on the objects, so that its slips are others."""
        rows, columns = (max(3, round(length * OTHER_GRID)) for length in self.grid)
        return replace(self, grid=(rows, columns))

    @property
    def key(self) -> Hashable:
        return self.photo.key, self.grid, self.faintest

    def precision(self) -> torch.autocast:
        return mixed_precision(self.context.device, self.head.scale.eight_bit)

    @cached_property
    def layout(self) -> tuple[int, int]:
        """A window's largest side, and the least overlap."""
        scale = self.head.scale
        if self.longest > LONG_OBJECT:
            return LONG_WINDOW, LONG_OVERLAP
        large = math.prod(self.grid) > LARGE_GRID and self.longest < SHORT_OBJECT
        if large and scale.small_window:
            return scale.small_window, scale.overlap - 1
        return scale.window, scale.overlap

    @cached_property
    def windows(self) -> list[Window]:
        if math.prod(self.grid) <= self.head.scale.one_window_cells:
            return [Window(0, 0, *self.grid)]
        return cover(self.grid, *self.layout)

    @property
    def cell(self) -> np.ndarray:
        """A cell's width and height in pixels of the photo."""
        return np.divide(self.photo.size, self.grid[::-1])

    @property
    def cell_side(self) -> float:
        """Pixels to a cell, as a geometric mean."""
        return float(np.sqrt(self.cell.prod()))

    def bounds(self, windows: Sequence[Window]) -> np.ndarray:
        """(N, 4) boxes in pixels of the photo."""
        cells = [(w.column, w.row, w.column + w.columns, w.row + w.rows) for w in windows]
        return np.reshape(cells, (-1, 4)) * np.tile(self.cell, 2)

    def touching(self, boxes: np.ndarray, margin: float = 0) -> list[Window]:
        """The windows within `margin` cells of any of the boxes."""
        bounds = self.bounds(self.windows) + np.outer([-margin, margin], self.cell).ravel()
        near = np.zeros(len(bounds), bool)
        for box in boxes:
            near |= ((bounds[:, :2] < box[2:]) & (bounds[:, 2:] > box[:2])).all(1)
        return [self.windows[index] for index in np.flatnonzero(near)]

    @cached_property
    def _middles(self) -> KDTree:
        return KDTree(self.bounds(self.windows).reshape(-1, 2, 2).mean(1) / self.cell)

    def homes(self, boxes: np.ndarray) -> list[Window]:
        """The window in which each box lies most centrally."""
        centres = boxes.reshape(-1, 2, 2).mean(1) / self.cell
        return [self.windows[index] for index in self._middles.query(centres, p=1)[1]]

    def tile(self, window: Window, pixels_per_cell: int) -> Tile:
        return window.tile(self.grid, self.photo.size, pixels_per_cell)

    def colours(self, window: Window) -> Tensor:
        """(3, 4 * rows, 4 * columns) uint8."""
        return self.context.thumbnail(self.photo, self.tile(window, COLOURS_PER_CELL))

    def contrast(self, window: Window) -> np.ndarray:
        """At two values a cell."""
        return contrast(self.colours(window), window[2:])

    def least_contrast(self, boxes: np.ndarray) -> float:
        """Of the box that stands out least."""
        contrasts = []
        for box, home in zip(boxes, self.homes(boxes), strict=True):
            corners = (box.reshape(2, 2) / self.cell - (home.column, home.row)).clip(0) * 2
            left, top, right, bottom = corners.astype(int).ravel()
            contrasts.append(self.contrast(home)[top : bottom + 1, left : right + 1].max(initial=0))
        return float(min(contrasts))

    def is_bare(self, window: Window) -> bool:
        return len(self.windows) > 1 and self.contrast(window).max() < BARE_SHARE * self.faintest

    @property
    def _bare_below(self) -> float:
        """In steps, so that another box usually reuses cached features. A GPU is quicker with batches."""
        if len(self.windows) == 1 or self.context.device.type != "cpu" or not self.faintest:
            return 0
        return min(2 ** math.floor(math.log2(THIN_SHARE * self.faintest)), MOST_BARE)

    @cached_property
    def busiest(self) -> list[Window]:
        """The few windows that are likeliest to hold objects."""
        return sorted(self.windows, key=lambda one: -np.square(self.contrast(one)).mean())[:BUSIEST]

    def look(self, windows: Sequence[Window]) -> Iterator[tuple[Tensor, Tensor]]:
        """Batches of the windows' (B, rows, columns, C) features and their colours."""
        backbone, eight_bit = self.head.backbone, self.head.scale.eight_bit
        patch, bare_below = find_backbone(backbone).patch, self._bare_below
        tiles = [self.tile(window, patch)._replace(bare_below=bare_below) for window in windows]
        features = self.context.features(self.photo, backbone, tiles, True, eight_bit)
        precision = working_precision(self.context.device) if eight_bit else torch.float32
        size = self.context.batch_size(self.windows[0].rows * self.windows[0].columns)
        for start in range(0, len(windows), size):
            batch = windows[start : start + size]
            stacked = torch.stack(
                [one.float().to(precision) for one in islice(features, len(batch))]
            )
            yield stacked, torch.stack([self.colours(window) for window in batch])

    def describe(self, boxes: np.ndarray) -> Tensor:
        """The parts of each box, taken from its home window."""
        homes = self.homes(boxes)
        used = list(dict.fromkeys(homes))
        each = (pair for batch in self.look(used) for pair in zip(*batch, strict=True))
        seen = dict(zip(used, each, strict=True))
        cells = boxes / np.tile(self.cell, 2) - [(home.column, home.row) * 2 for home in homes]
        return torch.cat(
            [describe_boxes(*seen[home], box[None]) for home, box in zip(homes, cells, strict=True)]
        )
