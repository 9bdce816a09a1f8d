"""Cut a photo into the pieces that a backbone sees, and blend what comes back."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from counting.core.errors import InputError
from counting.core.limits import MAX_CELLS

STEPS_PER_OCTAVE = 3
MOST_REDUCTION = 32  # in one step: CUDA's antialiasing runs out of shared memory from about 90


class Tile(NamedTuple):
    """A rectangle of the photo, and the size that it is given."""

    left: int
    top: int
    right: int
    bottom: int
    width: int
    height: int
    bare_below: float = 0  # the contrast under which few of its patches need encoding


class Window(NamedTuple):
    """A rectangle of a grid of feature cells."""

    row: int
    column: int
    rows: int
    columns: int

    def tile(self, grid: tuple[int, int], size: tuple[int, int], patch: int) -> Tile:
        """Where this lies in a photo of `size` that `grid` (rows, columns) covers."""

        def span(start: int, length: int, cells: int, pixels: int) -> tuple[int, int]:
            first = min(round(start * pixels / cells), pixels - 1)
            return first, max(first + 1, round((start + length) * pixels / cells))

        left, right = span(self.column, self.columns, grid[1], size[0])
        top, bottom = span(self.row, self.rows, grid[0], size[1])
        return Tile(left, top, right, bottom, self.columns * patch, self.rows * patch)


def as_tensor(pixels: np.ndarray) -> Tensor:
    """(H, W, 3) pixels as (1, 3, H, W), without a copy."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about read-only arrays, which are never written to
        return torch.from_numpy(pixels).permute(2, 0, 1)[None]


def cut(picture: Tensor, tile: Tile) -> Tensor:
    """One tile of a (1, 3, H, W) uint8 picture, resized as Pillow's 8-bit bicubic filter does."""
    piece = picture[:, :, tile.top : tile.bottom, tile.left : tile.right]
    if piece.device.type == "cpu":
        return interpolate(piece, (tile.height, tile.width), mode="bicubic", antialias=True)
    return resize_in_floats(piece, tile.height, tile.width)


def resize_in_floats(piece: Tensor, height: int, width: int) -> Tensor:
    """For a GPU, which has no 8-bit filter. Rounding after each axis keeps the result Pillow's."""
    if piece.shape[2] > MOST_REDUCTION * height or piece.shape[3] > MOST_REDUCTION * width:
        nearer = min(piece.shape[2], 8 * height), min(piece.shape[3], 8 * width)
        piece = interpolate(piece.float(), nearer, mode="area")
    for size in ((piece.shape[2], width), (height, width)):
        piece = (
            interpolate(piece.float(), size, mode="bicubic", antialias=True).round_().clamp_(0, 255)
        )
    return piece.byte()


def grid_for(size: tuple[int, int], cell: float | np.ndarray, least: int) -> tuple[int, int]:
    """Rows and columns that cover a photo with cells of about `cell` pixels (or width and height).

    Scales come in steps, so a small change of `cell` usually reuses cached features.
    """
    cells = np.divide(size, cell)
    long_side = 2 ** (round(math.log2(cells.max()) * STEPS_PER_OCTAVE) / STEPS_PER_OCTAVE)
    columns, rows = (max(least, round(long_side * length / cells.max())) for length in cells)
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The objects are too small for a photo this large: it needs {rows * columns:,} feature "
            f"cells, over the limit of {MAX_CELLS:,}. Crop the photo into parts."
        )
    return rows, columns


def cover(grid: tuple[int, int], side: int, overlap: int) -> list[Window]:
    """The fewest equal windows, at most `side` cells wide, that cover a grid and overlap enough."""

    def spans(cells: int) -> list[tuple[int, int]]:
        count = max(1, math.ceil((cells - overlap) / (side - overlap)))
        length = math.ceil((cells + (count - 1) * overlap) / count)
        return [(round(start), length) for start in np.linspace(0, cells - length, count)]

    return [
        Window(row, column, rows, columns)
        for row, rows in spans(grid[0])
        for column, columns in spans(grid[1])
    ]


class Mosaic:
    """Averages the maps of overlapping windows into one map with `zoom` values a cell each way."""

    def __init__(
        self, grid: tuple[int, int], zoom: int, channels: int, feather: float, device: torch.device
    ) -> None:
        """A window's weight rises over `feather` cells from its edge, where it sees objects cut."""
        self._zoom, self._feather = zoom, feather * zoom
        self._sums = torch.zeros(channels + 1, grid[0] * zoom, grid[1] * zoom, device=device)

    def add(self, window: Window, maps: Tensor) -> None:
        def ramp(length: int) -> Tensor:
            position = torch.arange(length, device=maps.device) + 0.5
            return (torch.minimum(position, length - position) / max(self._feather, 0.5)).clamp_max(
                1
            ) ** 3

        top, left, height, width = (value * self._zoom for value in window)
        weight = ramp(height)[:, None] * ramp(width)
        self._sums[:, top : top + height, left : left + width] += torch.cat(
            [maps * weight, weight[None]]
        )

    def finish(self) -> Tensor:
        """Zero where no window was added."""
        return self._sums[:-1].div_(self._sums[-1].clamp_min(1e-12))
