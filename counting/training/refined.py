"""Train the refined head."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d

from counting.errors import InputError
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.similarity import COLOURS_PER_CELL, Examples
from counting.training.lessons import PATCH, Lesson, make_lesson
from counting.training.loop import mixed_precision, working_precision
from counting.training.scenes import is_sibling
from counting.training.store import TRIES, SceneStore
from counting.training.targets import count_error, make_targets

BATCH = 8


def draw_lessons(rng: Generator, scenes: SceneStore, siblings: bool) -> list[Lesson]:
    """A batch. With `siblings`, some lessons take their boxes from the scene before."""
    lessons = []
    for number in rng.integers(len(scenes), size=TRIES).tolist():
        scene = scenes[number]
        borrow = siblings and is_sibling(number) and (not len(scene.objects) or rng.random() < 0.85)
        if lesson := make_lesson(rng, scene, scenes[number - 1] if borrow else scene):
            lessons.append(lesson)
        if len(lessons) == BATCH:
            return lessons
    raise InputError("Too few of the scenes hold an object that can be boxed.")


def _soft_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """Per picture; zero when the prediction is the target."""
    entropy = torch.special.entr(target) + torch.special.entr(1 - target)
    return (binary_cross_entropy_with_logits(logits, target, reduction="none") - entropy).sum(
        (1, 2)
    )


def lessons_loss(head: RefinedHead, lessons: list[Lesson], device: torch.device) -> Tensor:
    def stack(tensors: "list[Tensor] | tuple[Tensor, ...]") -> Tensor:
        return torch.stack(tensors).to(device)

    colours = stack([lesson.scene.colours for lesson in lessons])
    examples = Examples(*map(stack, zip(*(lesson.examples for lesson in lessons), strict=True)))
    shape, stride = (colours.shape[2], colours.shape[3]), PATCH / COLOURS_PER_CELL
    targets = [make_targets(lesson.wanted, shape, stride) for lesson in lessons]
    centres, density, log_sides = map(stack, zip(*targets, strict=True))
    with mixed_precision(device):
        features = stack(
            [lesson.scene.features.to(working_precision(device)) for lesson in lessons]
        )
        predicted = head(features, colours, examples)

    density, coarse, cell_centres = (
        avg_pool2d(density, 2) * 4,
        avg_pool2d(centres, 2),
        max_pool2d(centres, 4),
    )
    size_error = (predicted.log_size + np.log(PATCH)) * coarse - avg_pool2d(
        log_sides.mean(1) * centres, 2
    )
    # A crowded scene weighs more than a sparse one, but less than in proportion.
    mass, count = (centres.sum((1, 2)) * 600).sqrt() + 150, (density.sum((1, 2)) * 45).sqrt() + 10
    return (
        _soft_cross_entropy(predicted.centres, centres) / mass
        + 2 * _soft_cross_entropy(predicted.first_guess, cell_centres) / mass
        + 8 * (predicted.density - density).square().sum((1, 2)) / count
        + 0.5 * count_error(predicted.density, density, 12) / count
        + 2 * size_error.abs().sum((1, 2)) / mass
    ).mean()
