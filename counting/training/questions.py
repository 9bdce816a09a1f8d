"""Pose a counting question about an encoded scene: which boxes are drawn, and what they ask for."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from counting.methods.refined.similarity import Examples, describe_boxes
from counting.training.scenes.generator import LOOK_ALIKE, MAIN, OTHER
from counting.training.store import EncodedScene

PATCH = 14
MOST_BOXES = 7
BOX_SIZES = 20, 84  # geometric-mean side, in pixels, of an object that may serve as an example


@dataclass(frozen=True)
class Question:
    scene: EncodedScene
    source: EncodedScene  # where the boxes are drawn
    examples: Examples  # without the batch axis
    wanted: np.ndarray  # the objects to be found


def _draw_boxes(rng: Generator, objects: np.ndarray, most: int) -> np.ndarray:
    """Boxes as a person draws them: on objects that show well, and a little off."""
    sides = objects["box"][:, 2:] - objects["box"][:, :2]
    size = np.sqrt(sides.prod(1))
    usable = np.flatnonzero(
        (objects["visible"] > 0.6) & (size > BOX_SIZES[0]) & (size < BOX_SIZES[1])
    )
    if not len(usable):
        return np.zeros((0, 4), np.float32)
    appeal = objects["visible"][usable].astype(float) ** 5 * size[usable].clip(max=40)
    chosen = rng.choice(usable, min(most, len(usable)), replace=False, p=appeal / appeal.sum())
    sloppiness = rng.choice([0.02, 0.05, 0.1])
    margin = rng.normal(0.02, 0.05) * np.array([-1, -1, 1, 1]) + rng.normal(
        0, sloppiness, (len(chosen), 4)
    ).clip(-0.2, 0.2)
    return (objects["box"][chosen] + margin * np.tile(sides[chosen], 2)).astype(np.float32)


def make_question(rng: Generator, scene: EncodedScene, source: EncodedScene) -> Question | None:
    """A question about `scene` with boxes drawn on `source`, or None if nothing there can be boxed."""
    kinds = source.objects["kind"]
    if OTHER in kinds and rng.random() < 0.3:
        wanted, unwanted, exclude = [OTHER], [MAIN, LOOK_ALIKE], rng.random() < 0.3
    elif MAIN in kinds and LOOK_ALIKE in kinds and rng.random() < 0.75:
        first, second = rng.permutation([MAIN, LOOK_ALIKE])
        wanted, unwanted, exclude = [first], [second], True
    else:
        wanted, unwanted, exclude = [MAIN, LOOK_ALIKE], [OTHER], rng.random() < 0.3
    many = rng.choice([1, 2, 3, 4], p=[0.25, 0.15, 0.52, 0.08])
    positives = _draw_boxes(rng, source.objects[np.isin(kinds, wanted)], many)
    negatives = _draw_boxes(
        rng, source.objects[np.isin(kinds, unwanted)], int(rng.integers(1, 4)) * exclude
    )
    if not len(positives) or (not len(negatives) and unwanted[0] != OTHER and wanted[0] != OTHER):
        return None
    if exclude and not len(negatives) and rng.random() < 0.4:  # "not these" on a patch of ground
        half = (positives[0, 2:] - positives[0, :2]) / 2
        centre = rng.uniform(0, 1, 2) * source.features.shape[1::-1] * PATCH
        if (np.abs(source.objects["point"] - centre) > 2 * half).any(1).all():
            negatives = np.array([[*(centre - half), *(centre + half)]], np.float32)

    boxes = torch.from_numpy(np.concatenate([positives, negatives])) / PATCH
    padded = torch.arange(MOST_BOXES).clamp_max(len(boxes) - 1)
    roles = torch.tensor(
        [1] * len(positives) + [-1] * len(negatives) + [0] * (MOST_BOXES - len(boxes))
    )
    parts = describe_boxes(source.features, source.colours, boxes.numpy())
    examples = Examples(parts[padded], (boxes[:, 2:] - boxes[:, :2])[padded], roles)
    return Question(scene, source, examples, scene.objects[np.isin(scene.objects["kind"], wanted)])
