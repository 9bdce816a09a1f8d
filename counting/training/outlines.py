"""Train the outliner on the masks of generated scenes and of labelled photos."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import find_objects
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from counting.engine.precision import mixed_precision
from counting.methods.outlines.crops import (
    Pyramid,
    fitted_frame,
    frame_around,
    network_input,
    sample,
)
from counting.methods.outlines.network import Outliner
from counting.training.scenes.paint import log_uniform

CROPS = 32  # in a batch


class Masked(NamedTuple):
    pixels: Pyramid
    masks: np.ndarray  # value n marks the object of the nth point
    points: np.ndarray
    places: list[tuple[slice, slice] | None]

    @classmethod
    def of(cls, pixels: np.ndarray, masks: np.ndarray, points: np.ndarray) -> "Masked":
        return cls(
            Pyramid(pixels), masks.astype(np.uint16), points, find_objects(masks, len(points))
        )


def _draw_crop(rng: Generator, picture: Masked) -> tuple[np.ndarray, np.ndarray] | None:
    """An object as a count would frame it, a little off, or as a second look would."""
    number = int(rng.integers(len(picture.points)))
    if not (place := picture.places[number]):
        return None
    mask, corner = picture.masks[place] == number + 1, np.array([place[1].start, place[0].start])
    side = np.sqrt(mask.size)
    dot = picture.points[number] + rng.normal(0, 0.06, 2) * (
        np.sqrt(mask.sum()) if mask.mean() > 0.3 else side
    )
    if rng.random() < 0.65:
        span = np.full(2, side * log_uniform(rng, 1.3, 3.4))
        frame = frame_around(
            dot, span, rng.choice([rng.integers(4) * np.pi / 2, rng.uniform(0, 7)])
        )
    else:
        frame = fitted_frame(
            np.argwhere(mask)[:, ::-1] + corner + rng.normal(0.5, side / 25, 2),
            rng.uniform(1.3, 2.2),
        )
    if rng.random() < 0.5:  # mirrored
        frame = frame @ np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    crop = picture.pixels.crop(frame)
    if rng.random() < 0.5:
        crop = cv2.convertScaleAbs(crop[..., rng.permutation(3)], alpha=log_uniform(rng, 0.3, 1.2))
    others = np.delete(picture.points, number, 0)
    others = others[
        (rng.random(len(others)) < rng.choice([1, 0.9, 0.5]))
        & (np.abs(others - dot).max(1) < 3 * side)
    ]
    target = sample(mask.astype(np.float32), frame - np.column_stack([np.zeros((2, 2)), corner]))
    return network_input(crop, frame, dot, others + rng.normal(0, side / 20, others.shape)), target


def outlines_loss(
    network: Outliner,
    rng: Generator,
    sets: Sequence[tuple[Sequence[Masked], float]],
    device: torch.device,
) -> Tensor:
    """Of a batch from sets of pictures, each with its share."""
    shares = np.array([share for _, share in sets])
    pairs: list[tuple[np.ndarray, np.ndarray]] = []
    while len(pairs) < CROPS:
        pictures = sets[rng.choice(len(sets), p=shares / shares.sum())][0]
        pairs += filter(None, [_draw_crop(rng, pictures[int(rng.integers(len(pictures)))])])
    crops, targets = (
        torch.from_numpy(np.stack(part)).to(device) for part in zip(*pairs, strict=True)
    )
    with mixed_precision(device):
        logits = network(crops)
    masks = logits.sigmoid()
    shared = torch.minimum(masks, targets).sum((1, 2))
    overlap = shared / (masks.sum((1, 2)) + targets.sum((1, 2)) - shared + 1)
    return 2 * binary_cross_entropy_with_logits(logits, targets) + 1 - overlap.mean()
