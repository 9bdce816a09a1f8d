"""Training scenes cut from labelled photos."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from counting.core.geometry import box_sides, typical_side
from counting.evaluation.datasets import Sample
from counting.training.questions import PATCH
from counting.training.scenes.canvas import OBJECT
from counting.training.scenes.generator import Scene, Scenes
from counting.training.scenes.paint import log_uniform, recolour

CROPS_PER_TAKE = 3


def _object_boxes(sample: Sample) -> np.ndarray:
    """Where only points are labelled, every object is taken to have the examples' shape."""
    if sample.object_boxes is not None:
        return sample.object_boxes
    half = np.median(box_sides(sample.sizing_boxes), axis=0) / 2
    return np.hstack([sample.points - half, sample.points + half])


def _restyled(rng: Generator, pixels: np.ndarray) -> np.ndarray:
    """Other colours, so that a few trades stand for many."""
    pixels = cv2.transform(pixels, recolour(rng, rng.uniform(0.2, 1)) * [1, 1, 1, 255])
    return 255 - pixels if rng.random() < 0.25 else pixels


@dataclass(frozen=True)
class LabelledCrops(Scenes):
    """Squares of `side` pixels, in takes that share a photo and a scale.

    A take's first crop holds an object, and lends its boxes to the others, which may be empty.
    """

    samples: list[Sample]
    side: int
    object_cells: tuple[float, float]
    varied: bool  # also turned and recoloured, for a head that must serve other trades

    def _sample(self, take: int) -> Sample:
        """Each class in turn, and each of its photos in turn."""
        by_class = defaultdict(list)
        for sample in self.samples:
            by_class[sample.group].append(sample)
        turn, group = divmod(take, len(by_class))
        members = list(by_class.values())[group]
        return members[turn % len(members)]

    def __getitem__(self, number: int) -> Scene:
        take, place = divmod(number, CROPS_PER_TAKE)
        style = np.random.default_rng([self.seed, take, 0])
        rng, sample = np.random.default_rng([self.seed, number, 1]), self._sample(take)
        photo, boxes = sample.photo(), _object_boxes(sample)
        least, most = np.multiply(self.object_cells, PATCH / typical_side(sample.sizing_boxes))
        zoom = log_uniform(style, np.clip(self.side / min(photo.size), least, 0.75 * most), most)
        room = np.multiply(photo.size, zoom) - self.side
        corner = rng.uniform(-0.15, 1.15, 2).clip(0, 1) * room
        if not place:
            anchor = (
                sample.sizing_boxes[rng.integers(len(sample.sizing_boxes))].reshape(2, 2).mean(0)
                * zoom
            )
            corner = (anchor - rng.uniform(0.15, 0.85, 2) * self.side).clip(
                np.minimum(room, 0), np.maximum(room, 0)
            )
        linear = np.diag([style.choice([-1, 1]), 1])
        if self.varied and style.random() < 0.5:
            linear = linear[:: style.choice([-1, 1])] * style.choice([-1, 1])

        def placed(points: np.ndarray) -> np.ndarray:
            return (points * zoom - corner - self.side / 2) @ linear.T + self.side / 2

        pixels = photo.reduced(round(max(photo.size) * zoom))
        warp = linear * zoom * np.divide(photo.size, pixels.shape[1::-1])
        warp = np.column_stack([warp, placed(np.zeros(2)) + warp.sum(1) / 2 - 0.5])
        pixels = cv2.warpAffine(
            pixels, warp, (self.side,) * 2, flags=cv2.INTER_CUBIC, borderValue=cv2.mean(pixels)
        )
        if self.varied and style.random() < 0.35:
            pixels = _restyled(style, pixels)

        boxes = np.sort(placed(boxes.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)
        objects = np.zeros(len(boxes), OBJECT)
        objects["point"], objects["box"] = placed(sample.points), boxes.clip(0, self.side)
        objects["spread"][:, ::2] = (box_sides(boxes) / 4) ** 2
        objects["visible"] = box_sides(objects["box"]).prod(1) / box_sides(boxes).prod(1).clip(1e-6)
        shown = ((objects["point"] >= 0) & (objects["point"] < self.side)).all(1)
        return Scene(pixels, objects[shown & (objects["visible"] > 0)], boxes_back=place)
