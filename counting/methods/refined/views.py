"""A photo at the scale that suits its objects, split into windows for the backbone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from counting.backbones import find_backbone
from counting.geometry import box_sides, typical_side
from counting.images import Photo
from counting.methods.refined.similarity import COLOURS_PER_CELL, describe_boxes
from counting.tiles import Window, cover, grid_for
from counting.workbench import Workbench

OBJECT_CELLS = 3.3  # an object's side at the working scale
LARGEST_OBJECT_CELLS = 4.3  # allowed when the photo would otherwise be under SMALL_GRID
THINNEST_CELLS = 1.5
LONGEST_SHAPE, MOST_STRETCH = 2.5, 4  # length to thickness, and how far it may be reduced
SMALLEST_CELL = 1.75  # pixels: enlarging further shows nothing new
SMALL_GRID = 24
ONE_WINDOW_CELLS = 1600
WINDOW, OVERLAP, LONG_OVERLAP = 32, 6, 12


def cell_for(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The width and height, in pixels, of a feature cell that suits objects like `boxes`.

    Long objects that all lie one way are shortened, as the centre of a long one is hard to place.
    """
    shape = np.exp(np.log(box_sides(boxes)).mean(0))
    stretch = np.clip(shape.max() / shape.min() / LONGEST_SHAPE, 1, MOST_STRETCH)
    stretch = 2 ** (np.round(2 * np.log2(stretch)) / 2)  # in steps, like the scale
    proportions = np.where(shape == shape.max(), stretch, 1) / np.sqrt(stretch)
    side = typical_side(boxes)
    thickness = np.exp(np.log((box_sides(boxes) / proportions).min(1)).mean())
    finer = min(
        side / OBJECT_CELLS, thickness / THINNEST_CELLS, math.sqrt(size[0] * size[1]) / SMALL_GRID
    )
    return max(finer, side / LARGEST_OBJECT_CELLS, SMALLEST_CELL) * proportions


@dataclass(frozen=True, eq=False)
class View:
    photo: Photo
    backbone: str
    grid: tuple[int, int]
    windows: list[Window]

    @classmethod
    def of(cls, photo: Photo, backbone: str, cell: np.ndarray, longest_object: float) -> "View":
        """`longest_object` is in cells: windows overlap enough to show such an object whole."""
        grid = grid_for(photo.size, cell, least=3)
        if grid[0] * grid[1] <= ONE_WINDOW_CELLS:
            return cls(photo, backbone, grid, [Window(0, 0, *grid)])
        return cls(
            photo,
            backbone,
            grid,
            cover(grid, WINDOW, OVERLAP if longest_object <= 7 else LONG_OVERLAP),
        )

    @property
    def cell(self) -> np.ndarray:
        """A cell's width and height in pixels of the photo."""
        return np.divide(self.photo.size, self.grid[::-1])

    @property
    def scale(self) -> float:
        """Pixels to a cell, as a geometric mean."""
        return float(np.sqrt(self.cell.prod()))

    def look(self, bench: Workbench, windows: Sequence[Window]) -> Iterator[tuple[Tensor, Tensor]]:
        """Each window's (rows, columns, C) features and (3, 4 * rows, 4 * columns) colours."""
        patch = find_backbone(self.backbone).patch
        tiles = [window.tile(self.grid, self.photo.size, patch) for window in windows]
        for window, features in zip(
            windows, bench.features(self.photo, self.backbone, tiles, all_taps=True), strict=True
        ):
            small = window.tile(self.grid, self.photo.size, COLOURS_PER_CELL)
            yield features, bench.thumbnail(self.photo, small)

    def describe(self, bench: Workbench, boxes: np.ndarray) -> Tensor:
        """The parts of each box, taken from the window in which it lies most centrally."""
        cells = boxes / np.tile(self.cell, 2)
        corners = np.array([(w.column, w.row) * 2 for w in self.windows])
        centres = corners[:, :2] + np.array([(w.columns, w.rows) for w in self.windows]) / 2
        homes = np.abs((cells[:, None, :2] + cells[:, None, 2:]) / 2 - centres).sum(2).argmin(1)
        used = np.unique(homes)
        parts = [
            describe_boxes(features, colours, cells[homes == home] - corners[home])
            for home, (features, colours) in zip(
                used, self.look(bench, [self.windows[home] for home in used]), strict=True
            )
        ]
        return torch.cat(parts)[np.argsort(np.argsort(homes, kind="stable"))]
