"""Train CountFormer: our decoder on generated scenes, or the paper's recipe on FSC-147."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d

from counting.core.errors import InputError
from counting.engine.precision import mixed_precision, working_precision
from counting.evaluation.datasets import Sample
from counting.methods.countformer.network import DENSITY_GAIN, GRID, CountFormer
from counting.training.scenes.generator import OTHER
from counting.training.store import TRIES, SceneStore
from counting.training.targets import count_error, make_targets

PAPER_SIDE = 16 * GRID
PAPER_CROP, PAPER_TURN, PAPER_PIXEL_SHARE = 224 / 256, 30, 0.8


def draw_scene(rng: Generator, store: SceneStore, fewest: int) -> tuple[Tensor, np.ndarray]:
    """Features, and the objects of the most numerous kind, from a scene where that kind is plain."""
    for _ in range(TRIES):
        number = int(rng.integers(len(store)))
        objects = store.objects(number)
        other = objects["kind"] == OTHER
        if len(objects) >= fewest and other.sum() <= 0.2 * len(objects):
            return store[number].features, objects[~other]
    raise InputError("Too few of the scenes hold objects of one kind. Raise --scenes.")


def scenes_loss(
    network: CountFormer, scenes: list[tuple[Tensor, np.ndarray]], device: torch.device
) -> Tensor:
    shape, stride = (4 * GRID, 4 * GRID), network.window / (4 * GRID)
    targets = [make_targets(objects, shape, stride) for _, objects in scenes]
    centres, density, log_sides = (
        torch.stack(maps).to(device) for maps in zip(*targets, strict=True)
    )
    with mixed_precision(device):
        predicted = network(
            torch.stack([features.to(device, working_precision(device)) for features, _ in scenes])
        )
    guess = avg_pool2d(predicted.density, 4) * 16 / DENSITY_GAIN

    weights = avg_pool2d(centres, 4)[:, None]
    sides = avg_pool2d((log_sides - np.log(4 * stride)) * centres[:, None], 4)
    size_error = (predicted.log_sides * weights - sides).abs().sum((1, 2, 3)) / (
        weights.sum((1, 2, 3)) + 2
    )
    return (
        (guess - density).square().sum((1, 2)) / (density.square().sum((1, 2)) + 0.15)
        + 0.7 * count_error(guess, density, 24) / (density.sum((1, 2)) + 8)
        + 0.5 * size_error
    ).mean()


def paper_example(rng: Generator, sample: Sample, window: int) -> tuple[np.ndarray, np.ndarray]:
    """A square of the photo, cropped, flipped and turned as the paper says, and its target."""
    photo = sample.photo()
    side = min(photo.size)
    centre = np.array([rng.uniform(side / 2, length - side / 2 + 1e-6) for length in photo.size])
    angle = np.radians(rng.uniform(-PAPER_TURN, PAPER_TURN))
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = linear * rng.choice([-1, 1], 2) * PAPER_SIDE / (side * PAPER_CROP)
    shift = PAPER_SIDE / 2 - linear @ centre
    pixels = cv2.warpAffine(
        photo.pixels, np.column_stack([linear, shift]), (PAPER_SIDE, PAPER_SIDE)
    )
    x, y = (sample.points @ linear.T + shift).T
    dots = np.histogram2d(y, x, PAPER_SIDE, [(0, PAPER_SIDE)] * 2)[0].astype(np.float32)
    target = cv2.GaussianBlur(dots, (9, 9), 1, borderType=cv2.BORDER_REFLECT) * DENSITY_GAIN
    return cv2.resize(pixels, (window, window), interpolation=cv2.INTER_AREA), target


def paper_loss(
    network: CountFormer, rng: Generator, samples: Sequence[Sample], device: torch.device
) -> Tensor:
    examples = [paper_example(rng, sample, network.window) for sample in samples]
    pixels, target = (
        torch.from_numpy(np.stack(part)).to(device) for part in zip(*examples, strict=True)
    )
    with mixed_precision(device):
        density = network(network.encode(pixels.permute(0, 3, 1, 2))).density
    return ((density - target).square() * (torch.rand_like(target) < PAPER_PIXEL_SHARE)).mean()
