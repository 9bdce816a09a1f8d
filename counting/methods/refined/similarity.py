"""What the refined head sees: how each cell of a picture resembles the examples and its neighbours."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, normalize, pad

from counting.core.backbones import TAPS

PARTS = 3  # a box is described by PARTS x PARTS feature vectors
PART_WEIGHTS = (1, 2, 1, 2, 6, 2, 1, 2, 1)
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
# The head's inputs: each of the first has a channel for every tapped block, the rest have one.
TAP_INPUTS = (
    "mean_match", "best_match", "best_part", "best_centre", "uncentred_match", "agreement",
    "unwanted_match", "unwanted_lead", "unwanted_part_lead",
    *(f"part_{number}" for number in range(PARTS**2)),
    *(f"neighbour_{down}_{across}" for down, across in NEIGHBOURS),
)  # fmt: skip
PLAIN_INPUTS = (
    "tint", "unwanted_tint_lead", "unwanted_tint_wins", "any_unwanted", "log_width", "log_height",
)  # fmt: skip
COLOURS_PER_CELL = 4


class Examples(NamedTuple):
    """K boxes for each of B pictures."""

    parts: Tensor  # (B, K, 9, features + 3 colour channels)
    sizes: Tensor  # (B, K, 2) width and height in cells
    roles: Tensor  # (B, K): 1 "count these", -1 "not these", 0 padding


def _pool_parts(values: Tensor, box: np.ndarray) -> Tensor:
    """The (9, C) means over a box's parts of (H, W, C) values: ROI-Align, without importing torchvision."""
    last = np.array(values.shape[1::-1]) - 1
    first = np.clip(np.floor(box[:2]) - 1, 0, last).astype(int)
    end = np.clip(np.ceil(box[2:]), first, last).astype(int) + 1
    near = values[first[1] : end[1], first[0] : end[0]].permute(2, 0, 1)[None].float()
    samples = np.ceil((box[2:] - box[:2]) / PARTS).astype(int)
    corners = (box.reshape(2, 2) - first) / (end - first) * 2 - 1
    axes = [
        np.linspace(ends[0], ends[1], 2 * PARTS * n + 1)[1::2]
        for ends, n in zip(corners.T, samples, strict=True)
    ]
    grid = near.new_tensor(
        np.dstack(np.meshgrid(*axes)).clip(-1 + 1 / (end - first), 1 - 1 / (end - first))
    )
    sampled = grid_sample(near, grid[None], align_corners=False)
    return avg_pool2d(sampled, samples[::-1].tolist())[0].flatten(1).T


def describe_boxes(features: Tensor, colours: Tensor, boxes: np.ndarray) -> Tensor:
    """(rows, columns, C) features, their (3, H, W) colours and (K, 4) boxes in cells to (K, 9, C + 3)."""
    tints = colours.permute(1, 2, 0)
    return torch.stack(
        [
            torch.cat(
                [_pool_parts(features, box), _pool_parts(tints, box * COLOURS_PER_CELL) / 255], 1
            )
            for box in boxes
        ]
    )


def _mean(values: Tensor, chosen: Tensor) -> Tensor:
    """Over the boxes (axis 2) that are `chosen`."""
    chosen = chosen.view(len(chosen), 1, -1, *[1] * (values.ndim - 3))
    return (values * chosen).sum(2) / chosen.sum(2)


def best_of(values: Tensor, chosen: Tensor) -> Tensor:
    """Of (B, taps, K, cells) over the boxes that are `chosen`; -1 if none is."""
    return values.masked_fill(~chosen[:, None, :, None], -1).amax(2)


def _neighbour_maps(cells: Tensor, columns: int) -> list[Tensor]:
    rows, maps = cells.shape[2] // columns, []
    for down, across in NEIGHBOURS:
        step = min(down * columns + across, rows * columns)
        cosine = pad(
            torch.linalg.vecdot(cells[:, :, : rows * columns - step], cells[:, :, step:]), (0, step)
        )
        column = torch.arange(rows * columns, device=cells.device) % columns + across
        maps.append(cosine * ((column >= 0) & (column < columns)))
    return maps


def unit(vectors: Tensor) -> Tensor:
    """As `normalize` along the last axis, but never raised to float32 by autocast."""
    return vectors / torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp_min(1e-12).to(
        vectors
    )


def by_tap(features: Tensor) -> Tensor:
    """(B, rows, columns, C) features as (B, taps, cells, D)."""
    return features.flatten(1, 2).unflatten(-1, (TAPS, -1)).transpose(1, 2).contiguous()


def mean_cell(cells: Tensor) -> Tensor:
    """(B, taps, 1, D). As a product, which in bfloat16 is many times quicker than `mean`."""
    return cells.new_ones(*cells.shape[:2], 1, cells.shape[2]) @ cells / cells.shape[2]


class Cells(NamedTuple):
    """Features as each window's mean, and each cell's direction and distance from that.

    Other cosines follow from small products, where centring the features again would be slow.
    """

    directions: Tensor  # (B, taps, cells, D)
    distances: Tensor  # (B, taps, 1, cells)
    mean: Tensor  # (B, taps, 1, D)

    @classmethod
    def of(cls, features: Tensor) -> "Cells":
        raw = by_tap(features)
        mean = mean_cell(raw)
        centred = raw - mean
        distances = torch.linalg.vector_norm(centred, dim=-1, keepdim=True).clamp_min(1e-6).to(raw)
        return cls(centred.mul_(1 / distances), distances.mT.float(), mean)

    def along(self, axes: Tensor, origin: Tensor | float = 0) -> Tensor:
        """Each cell's unit vector from `origin`, on (B or 1, taps, K, D) axes: (B, taps, K, cells)."""
        offset = self.mean - origin
        axes = torch.cat([axes.to(offset).expand(len(offset), -1, -1, -1), offset], 2)
        products = (axes @ self.directions.mT) * self.distances
        at_mean = torch.linalg.vecdot(axes.float(), offset.float())[..., None].float()
        squares = self.distances.square() + 2 * products[:, :, -1:] + at_mean[:, :, -1:]
        return (products + at_mean)[:, :, :-1] * squares.clamp_min(1e-6).rsqrt()


def _box_parts(examples: Examples) -> Tensor:
    """(B, taps, K, 9, D)."""
    return examples.parts[..., :-3].unflatten(-1, (TAPS, -1)).permute(0, 3, 1, 2, 4)


def _over_parts(parts: Tensor) -> Tensor:
    """The mean over the last axis but one, weighted towards a box's centre."""
    return (parts * parts.new_tensor(PART_WEIGHTS)[:, None]).sum(-2) / sum(PART_WEIGHTS)


def box_prototypes(examples: Examples) -> Tensor:
    """(B, taps, K, D): each box's features as one vector."""
    return _over_parts(_box_parts(examples))


def similarity_maps(seen: Cells, colours: Tensor, examples: Examples) -> dict[str, Tensor]:
    """The head's inputs by name as (B, channels, cells)."""
    wanted, unwanted = examples.roles > 0, examples.roles < 0
    any_unwanted = unwanted.any(1)[:, None, None]

    cells = seen.directions
    parts = normalize(_box_parts(examples).to(cells) - seen.mean[:, :, None], dim=-1)
    prototypes = normalize(_over_parts(parts), dim=-1)

    to_parts = (parts.flatten(2, 3) @ cells.mT).unflatten(2, parts.shape[2:4])
    to_prototypes, to_any_part = prototypes @ cells.mT, to_parts.amax(3)
    uncentred = _mean(normalize(box_prototypes(examples).to(cells), dim=-1), wanted)
    best, best_part = best_of(to_prototypes, wanted), best_of(to_any_part, wanted)
    best_unwanted = best_of(to_prototypes, unwanted)
    by_block = [
        _mean(to_prototypes, wanted),
        best,
        best_part,
        best_of(to_parts[:, :, :, PARTS**2 // 2], wanted),
        seen.along(uncentred[:, :, None])[:, :, 0],
        _mean(prototypes, wanted).square().sum(-1, keepdim=True).expand_as(best),
        best_unwanted * any_unwanted,
        (best_unwanted - best) * any_unwanted * 2,
        (best_of(to_any_part, unwanted) - best_part) * any_unwanted * 2,
        *_mean(to_parts, wanted).unbind(2),
        *_neighbour_maps(cells, colours.shape[3] // COLOURS_PER_CELL),
    ]

    tints = avg_pool2d(colours.float() / 255, COLOURS_PER_CELL).flatten(2).mT
    closeness = 1 - 2 * torch.cdist(_over_parts(examples.parts[..., -3:]), tints).clamp_max(1)
    tint, unwanted_tint = best_of(closeness[:, None], wanted), best_of(closeness[:, None], unwanted)
    plain = [
        tint,
        (unwanted_tint - tint) * any_unwanted * 2,
        (unwanted_tint - tint).sign() * any_unwanted,
        any_unwanted.expand_as(tint),
        *_mean((examples.sizes[:, None] / 3.3).log(), wanted)
        .mT.expand(-1, -1, tint.shape[2])
        .split(1, 1),
    ]
    return dict(zip(TAP_INPUTS + PLAIN_INPUTS, by_block + plain, strict=True))


def likeness_map(cells: Cells, examples: Examples) -> Tensor:
    """(B, 1, cells): the last block's cosine to the centre of the most similar wanted box."""
    centres = normalize(_box_parts(examples)[:, -1:, :, PARTS**2 // 2], dim=-1)
    return best_of(Cells(*(part[:, -1:] for part in cells)).along(centres), examples.roles > 0)
