"""A transformer's learned position embeddings, for a grid of any size."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate


class Positions(NamedTuple):
    prefix: Tensor  # (tokens, width): the class and register tokens
    grid: Tensor  # (rows, columns, width), at the size that the model was trained on

    def at(self, rows: int, columns: int) -> Tensor:
        """(1, tokens + rows * columns, width), resampled as timm does."""
        grid = self.grid.permute(2, 0, 1)[None].float()
        grid = interpolate(grid, (rows, columns), mode="bicubic", antialias=True)
        return torch.cat([self.prefix, grid[0].flatten(1).T.to(self.prefix)])[None]
