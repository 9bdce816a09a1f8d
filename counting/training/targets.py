"""Turn labelled objects into the maps that the networks learn to predict."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

REACH = 8  # cells either side of a centre that its Gaussian may touch


class Targets(NamedTuple):
    centres: Tensor  # 1 at each object's centre, falling off with its shape
    density: Tensor  # sums to the count
    log_sides: Tensor  # (2, H, W): of the nearest object's width and height in pixels


def make_targets(objects: np.ndarray, shape: tuple[int, int], stride: float) -> Targets:
    """Maps of `shape` whose cells are `stride` pixels wide."""
    points = torch.tensor(objects["point"].copy()) / stride - 0.5
    spread = torch.tensor(objects["spread"][:, [0, 1, 1, 2]].copy()).view(-1, 2, 2)
    variances, axes = torch.linalg.eigh(spread)
    sigmas = (variances.clamp_min(0).sqrt() * 0.5 / stride).clamp(0.8, REACH / 2.6)

    steps = torch.arange(-REACH, REACH + 1)
    cells = points.round().long()[:, None] + torch.cartesian_prod(steps, steps)
    offsets = (cells - points[:, None]) @ axes / sigmas[:, None]
    inside = (cells >= 0).all(-1) & (cells < torch.tensor(shape[::-1])).all(-1)
    bumps = (-0.5 * offsets.square().sum(-1)).exp() * inside
    index = ((cells[..., 1] * shape[1] + cells[..., 0]) * inside).flatten()

    def gather(values: Tensor, how: str) -> Tensor:
        return (
            torch.zeros(shape[0] * shape[1])
            .scatter_reduce_(0, index, values.flatten(), how)
            .view(shape)
        )

    log_sides = torch.tensor(objects["box"][:, 2:] - objects["box"][:, :2]).log().T[..., None]
    return Targets(
        gather(bumps / bumps.amax(1, keepdim=True).clamp_min(1e-6), "amax"),
        gather(bumps / bumps.sum(1, keepdim=True).clamp_min(1e-6), "sum"),
        torch.stack([gather(bumps * side, "sum") for side in log_sides])
        / gather(bumps, "sum").clamp_min(1e-9),
    )


def count_error(density: Tensor, target: Tensor, block: int) -> Tensor:
    """Per picture, the absolute error of `block` x `block` sums of (B, H, W) densities."""
    error = torch.nn.functional.avg_pool2d(
        density - target, block, ceil_mode=True, divisor_override=1
    )
    return error.abs().sum((1, 2))
