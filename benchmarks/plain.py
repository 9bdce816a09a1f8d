"""CountingDINO as the paper gives it, with no tuning: float32, Pillow resizing, one convolution
per channel. The benchmarks time against it and the tests use it as their oracle."""

import math

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn.functional import conv2d, interpolate
from torchvision.ops import roi_align

from counting.core.backbones import BACKBONES


def ellipse(height: int, width: int) -> torch.Tensor:
    y, x = (
        (torch.arange(10 * cells, dtype=torch.float64) + 0.5) / (5 * cells) - 1
        for cells in (height, width)
    )
    return (y[:, None] ** 2 + x**2 <= 1).view(height, 10, width, 10).float().mean((1, 3))


def quarters(image: Image.Image, k: int) -> list[list[Image.Image]]:
    if not k:
        return [[image]]
    width, height = image.size
    rows = []
    for top, bottom in ((0, height // 2), (height // 2, height)):
        left = quarters(image.crop((0, top, width // 2, bottom)), k - 1)
        right = quarters(image.crop((width // 2, top, width, bottom)), k - 1)
        rows += [first + second for first, second in zip(left, right, strict=True)]
    return rows


def pooled(values: torch.Tensor, box: list[int], use_ellipse: bool) -> torch.Tensor:
    height, width = box[3] - box[1], box[2] - box[0]
    crop = roi_align(values, [values.new_tensor([box])], (height, width))[0]
    return crop * ellipse(height, width).to(crop) if use_ellipse else crop


def plain_densities(
    features: torch.Tensor, boxes: list[list[int]], use_ellipse: bool = True
) -> tuple[torch.Tensor, torch.Tensor]:
    """The density after and before the threshold, from (1, D, L, L) features and integer boxes."""
    side = features.shape[-1]
    maps = [
        conv2d(features, pooled(features, box, use_ellipse)[:, None], groups=features.shape[1])
        for box in boxes
    ]
    height, width = (max(one.shape[axis] for one in maps) for axis in (2, 3))
    resized = [interpolate(one, (height, width), mode="bilinear") for one in maps]
    response = torch.cat(resized).mean(0).sum(0)
    response = (response - response.min()) / (response.max() - response.min())
    scales = [width / side, height / side] * 2
    scaled = [
        [int(value * scale) for value, scale in zip(box, scales, strict=True)] for box in boxes
    ]
    raw = (
        response
        / torch.stack(
            [pooled(response[None, None], box, use_ellipse).sum() for box in scaled]
        ).mean()
    )
    largest = max((box[2] - box[0]) * (box[3] - box[1]) for box in boxes)
    return raw * (raw >= 1 / largest), raw


class PlainCountingDino:
    def __init__(self, backbone: str, device: str = "cpu") -> None:
        self.side, self.device = 60 * BACKBONES[backbone].patch, device
        name = BACKBONES[backbone].repo.removeprefix("timm/")
        self.model = timm.create_model(name, pretrained=True, img_size=self.side).eval().to(device)

    def encode(self, tile: Image.Image) -> torch.Tensor:
        pixels = np.asarray(tile.resize((self.side, self.side), Image.Resampling.BICUBIC)) / 255
        pixels = (pixels - self.model.pretrained_cfg["mean"]) / self.model.pretrained_cfg["std"]
        tokens = self.model.forward_features(
            torch.from_numpy(pixels).float().permute(2, 0, 1)[None].to(self.device)
        )
        return tokens[0, self.model.num_prefix_tokens :].T.reshape(-1, 60, 60)

    @torch.inference_mode()
    def count(self, image: Image.Image, boxes: list[list[float]], k: int) -> float:
        rows = [
            torch.cat([self.encode(tile) for tile in row], 2)
            for row in quarters(image.convert("RGB"), k)
        ]
        features = torch.cat(rows, 1)[None]
        side, roundings = features.shape[-1], (math.floor, math.floor, math.ceil, math.ceil)
        cells = [
            [
                rounding(value * side / length)
                for value, length, rounding in zip(box, image.size * 2, roundings, strict=True)
            ]
            for box in boxes
        ]
        return float(plain_densities(features, cells)[0].sum())
