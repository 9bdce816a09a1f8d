"""How each place looks, in few enough numbers to store with every candidate and to learn from."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, normalize

from counting.core.backbones import TAPS
from counting.core.lesson import LOOK_GAIN, LOOK_PARTS
from counting.methods.refined.similarity import COLOURS_PER_CELL, Cells


@cache
def _projection(inputs: int, outputs: int, device: torch.device) -> Tensor:
    """Random signs, which keep distances. NumPy's legacy stream never changes, so stored looks stay valid."""
    signs = np.random.RandomState(0).randint(2, size=(inputs, outputs)) * 2 - 1
    return torch.from_numpy((signs - signs.mean(0)) / np.sqrt(outputs)).float().to(device)


def look_maps(cells: Cells, hidden: Tensor, colours: Tensor) -> Tensor:
    """(B, channels, rows, columns) int8: all of LOOK_PARTS but the size."""
    axes = _projection(cells.mean[0].numel(), LOOK_PARTS["features"], hidden.device)
    thoughts = normalize(hidden.flatten(2).float(), dim=1)
    parts = [
        cells.along(axes.unflatten(0, (TAPS, -1)).mT[None]).sum(1) / 2,
        _projection(hidden.shape[1], LOOK_PARTS["hidden"], hidden.device).T @ thoughts,
        (avg_pool2d(colours.float() / 255, COLOURS_PER_CELL).flatten(2) - 0.5) / 2,
    ]
    looks = torch.cat([part.float() for part in parts], 1).unflatten(2, hidden.shape[2:])
    return (looks * LOOK_GAIN).round().clamp(-127, 127).to(torch.int8)


def looks_at(maps: Tensor, cells: np.ndarray) -> np.ndarray:
    """One window's looks at (N, 2) x and y in its cells."""
    places = torch.from_numpy(cells / maps.shape[:0:-1] * 2 - 1).float().to(maps.device)
    sampled = grid_sample(
        maps[None].float(), places[None, None], padding_mode="border", align_corners=False
    )
    return sampled[0, :, 0].T.round().to(torch.int8).cpu().numpy()
