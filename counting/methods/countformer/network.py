"""CountFormer's network: DINOv2 features plus positions, four convolutional stages, a linear head."""

import re
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm

from counting.core.backbones import TAPS, find_backbone

GRID = 24  # the decoder starts at GRID x GRID and doubles it four times
DENSITY_GAIN = 60


class Prediction(NamedTuple):
    density: Tensor  # (B, 384, 384) objects per pixel, times DENSITY_GAIN
    log_sides: Tensor | None  # (B, 2, GRID, GRID) log width and height of objects, in decoder cells


@cache
def sine_cosine_positions(cells: int, width: int) -> Tensor:
    """(cells, cells, width): sines and cosines of the column, then of the row."""
    angles = np.outer(np.arange(cells), 10_000 ** -np.linspace(0, 1, width // 4, endpoint=False))
    waves = np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
    return torch.from_numpy(np.dstack(np.broadcast_arrays(waves[None], waves[:, None])))


def _double(maps: Tensor) -> Tensor:
    return interpolate(maps, scale_factor=2, mode="bilinear")


class CountFormer(nn.Module):
    def __init__(
        self, backbone: str, window: int, widths: list[int], frozen: bool, eight_bit: bool = False
    ) -> None:
        """`window` is the side in pixels that the encoder is given.

        The paper's network carries its own fine-tuned encoder. A `frozen` one shares the
        backbone with the other methods, reads four of its blocks, and also estimates sizes.
        """
        super().__init__()
        self.config = {
            "backbone": backbone,
            "window": window,
            "widths": widths,
            "frozen": frozen,
            "eight_bit": eight_bit,
        }
        self.eight_bit = eight_bit
        self.backbone, self.window, self.frozen = backbone, window, frozen
        self.width = find_backbone(backbone).width
        if not frozen:
            from counting.backbones.timm_model import BackboneModel

            self.encoder = BackboneModel(backbone, pretrained=False)
        self.reduce = (
            nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(TAPS * self.width, widths[0], 1))
            if frozen
            else nn.Identity()
        )
        self.stages = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1),
                nn.GroupNorm(min(8, outputs // 4), outputs),
                nn.ReLU(),
            )
            for inputs, outputs in pairwise([widths[0] if frozen else self.width, *widths])
        )
        self.density = nn.Conv2d(widths[-1], 1, 1)
        self.sides = nn.Conv2d(widths[0], 2, 3, padding=1) if frozen else None
        with torch.no_grad():
            self.density.weight *= 0.1
            self.density.bias.zero_()  # type: ignore[union-attr]

    @staticmethod
    def from_version_1(
        config: dict[str, Any], tensors: dict[str, Tensor]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return config, {re.sub("^trunk", "encoder", name): one for name, one in tensors.items()}

    def encode(self, pixels: Tensor) -> Tensor:
        """(B, 3, window, window) pixels to (B, cells, cells, C) features, by the network's own encoder."""
        cells = self.window // self.encoder.backbone.patch
        return self.encoder(pixels, self.encoder.positions().at(cells, cells))[-1].unflatten(
            1, (cells, cells)
        )

    def forward(self, features: Tensor) -> Prediction:
        positions = sine_cosine_positions(features.shape[1], self.width)[:, :, None]
        fused = layer_norm(
            features.unflatten(-1, (-1, self.width)) + positions.to(features), [self.width]
        )
        maps = self.reduce(fused.flatten(3).permute(0, 3, 1, 2))
        first = maps = self.stages[0](interpolate(maps, (GRID, GRID), mode="bilinear"))
        for stage in self.stages[1:]:
            maps = stage(_double(maps))
        # The head is linear, so it may come before the last doubling, where it costs less.
        density = _double(self.density(maps).float())[:, 0]
        if self.sides is None:
            return Prediction(density, None)
        return Prediction(
            nn.functional.softplus(density - 0.1, beta=30), self.sides(first).float() + 1
        )
