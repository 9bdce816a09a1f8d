"""A small U-Net: a crop around a dot in, that object's mask out."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle, pixel_unshuffle

CROP = 64
INPUTS = ("red", "green", "blue", "own_dot", "other_dots")


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class Outliner(nn.Module):
    def __init__(
        self, widths: tuple[int, ...] = (24, 40, 64, 96), inputs: tuple[str, ...] = INPUTS
    ) -> None:
        super().__init__()
        self.config: dict[str, Any] = {"widths": widths, "inputs": inputs}
        self.stem = _convolution(4 * len(inputs), widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(narrow, wide, 2), _convolution(wide, wide))
            for narrow, wide in pairwise(widths)
        )
        self.middle = _convolution(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.up = nn.ModuleList(_convolution(width, width) for width in widths[:-1])
        self.out = nn.Conv2d(widths[0], 4, 3, padding=1)

    def forward(self, crops: Tensor) -> Tensor:
        """(B, inputs, CROP, CROP) to (B, CROP, CROP) logits."""
        levels = [
            self.stem(pixel_unshuffle(crops, 2).contiguous(memory_format=torch.channels_last))
        ]
        for step in self.down:
            levels.append(step(levels[-1]))
        x = levels[-1] + self.middle(levels.pop())
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=True))):
            x = up(level + interpolate(narrow(x), scale_factor=2))
        return pixel_shuffle(self.out(x), 2)[:, 0].float()
