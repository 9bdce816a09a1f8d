"""CountingDINO: each box's features are a kernel, and its response is scaled to one per object.

docs/methods.md lists the steps. benchmarks/plain.py is the same method written plainly.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from counting.core.backbones import find_backbone
from counting.core.detection import Detection
from counting.core.geometry import box_sides, typical_side
from counting.core.options import Options
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.engine.tiles import Tile

TILE_CELLS = 60
CHUNK_VALUES = {"cpu": 1_000_000, "mps": 16_000_000, "cuda": 64_000_000}  # correlated at a time


def halve(length: int, k: int) -> list[tuple[int, int]]:
    """The 2**k spans of a side. None is empty, even in a photo of a few pixels."""
    edges = [0, length]
    for _ in range(k):
        edges = [*(edge for a, b in pairwise(edges) for edge in (a, a + (b - a) // 2)), length]
    return [(a, max(b, a + 1)) for a, b in pairwise(edges)]


def ellipse_coverage(height: int, width: int) -> Tensor:
    """The share of each cell that the inscribed ellipse covers, from 10 x 10 samples."""
    y, x = (((np.arange(cells * 10) + 0.5) / (cells * 5) - 1) ** 2 for cells in (height, width))
    # Each row of samples is one run, so its ends say how many of its samples each cell holds.
    outside = np.searchsorted(-x[: width * 5], y - 1, side="left")[:, None]
    covered = np.diff((np.arange(width + 1) * 10).clip(outside, width * 10 - outside), axis=1)
    return torch.from_numpy(covered.reshape(height, 10, width).sum(1) / 100).float()


def align(values: Tensor, box: np.ndarray) -> Tensor:
    """torchvision's default roi_align of an integer box at its own size: means of 2 x 2 cells."""
    left, top, right, bottom = box.tolist()
    crop = values[top : bottom + 1, left : right + 1].float()
    for axis, length in enumerate((bottom - top, right - left)):
        if crop.shape[axis] == length:  # at the map's edge
            crop = torch.cat([crop, crop.narrow(axis, length - 1, 1)], axis)
        crop = (crop.narrow(axis, 0, length) + crop.narrow(axis, 1, length)) / 2
    return crop


def correlate(features: Tensor, boxes: np.ndarray, masks: list[Tensor]) -> list[Tensor]:
    """Each box's unpadded cross-correlation with (L, L, D) features, summed over channels.

    Across columns it is a product of Fourier transforms; across rows and channels, a matrix product.
    """
    side = len(features)
    spectra: list[Tensor | int] = [0] * len(boxes)
    for chunk in features.split(max(32, CHUNK_VALUES[features.device.type] // side**2), dim=2):
        spectrum = torch.fft.rfft(chunk.float(), dim=1).transpose(0, 1).contiguous()
        for number, (box, mask) in enumerate(zip(boxes, masks, strict=True)):
            kernel = torch.fft.rfft(align(chunk, box) * mask[..., None], n=side, dim=1)
            by_row_pair = spectrum @ kernel.permute(1, 2, 0).conj().contiguous()
            spectra[number] += by_row_pair.unfold(1, len(mask), 1).diagonal(dim1=2, dim2=3).sum(-1)
    return [
        torch.fft.irfft(spectrum, n=side, dim=0)[: side - mask.shape[1] + 1].T
        for spectrum, mask in zip(spectra, masks, strict=True)
    ]


def _at_least_one_cell(boxes: np.ndarray, size: np.ndarray) -> np.ndarray:
    first = np.minimum(boxes[:, :2], size - 1)
    return np.hstack([first, np.clip(boxes[:, 2:], first + 1, size)]).astype(int)


def densities(features: Tensor, boxes: np.ndarray, ellipse: bool) -> Tensor:
    """The density before the threshold, for integer `boxes` on an (L, L, D) feature map."""

    def mask(box: np.ndarray) -> Tensor:
        shape = int(box[3] - box[1]), int(box[2] - box[0])
        return (ellipse_coverage(*shape) if ellipse else torch.ones(shape)).to(features.device)

    responses = correlate(features, boxes, [mask(box) for box in boxes])
    shape = max(len(one) for one in responses), max(one.shape[1] for one in responses)
    response = torch.cat(
        [interpolate(one[None, None], shape, mode="bilinear") for one in responses]
    ).mean((0, 1))
    response = response - response.min()
    size = np.array(shape[::-1])
    # In the authors' order, so that a product that should be whole truncates as theirs does.
    scaled = _at_least_one_cell(np.trunc(boxes * np.tile(size / len(features), 2)), size)
    per_object = torch.stack([(align(response, box) * mask(box)).sum() for box in scaled]).mean()
    if per_object == 0:  # a box as large as the photo: there is one object, and no place for it
        return torch.full_like(response, 1 / response.numel())
    return response / per_object


def expected_tiles(photo: Photo, options: Options) -> tuple[int, int]:
    return 4**options.k, TILE_CELLS**2


def identify(options: Options, context: ModelContext) -> tuple[str, None]:
    return options.backbone, None


def detect(photo: Photo, options: Options, context: ModelContext) -> Detection:
    backbone = options.backbone
    pixels, across = TILE_CELLS * find_backbone(backbone).patch, 2**options.k
    tiles = [
        Tile(left, top, right, bottom, pixels, pixels)
        for top, bottom in halve(photo.size[1], options.k)
        for left, right in halve(photo.size[0], options.k)
    ]
    side = TILE_CELLS * across
    features = torch.stack(list(context.features(photo, backbone, tiles)))
    features = features.unflatten(0, (across, across)).transpose(1, 2).reshape(side, side, -1)

    scaled = options.own_boxes * side / np.tile(photo.size, 2)
    boxes = _at_least_one_cell(
        np.hstack([np.floor(scaled[:, :2]), np.ceil(scaled[:, 2:])]), np.array(side)
    )
    raw = densities(features, boxes, options.ellipse).cpu().numpy()
    density = raw * (raw >= 1 / box_sides(boxes).prod(1).max()) if options.threshold else raw

    # A cell belongs at its kernel's centre, and `align` moves the kernel by half a cell.
    inset = box_sides(boxes).mean(0) / 2
    extent = np.concatenate([inset - 1, side - inset]) * np.tile(photo.size, 2) / side
    size = typical_side(options.own_boxes)
    return Detection(density=density, raw_density=raw, extent=extent.tolist(), object_size=size)
