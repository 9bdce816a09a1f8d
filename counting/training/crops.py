"""Training scenes cut from a user's labelled photos."""

from dataclasses import dataclass

import cv2
import numpy as np

from counting.evaluation.datasets import Sample
from counting.geometry import box_sides
from counting.methods.refined.views import cell_for
from counting.training.canvas import OBJECT
from counting.training.lessons import PATCH
from counting.training.scenes import Scene


@dataclass(frozen=True)
class LabelledCrops:
    """Squares of `side` pixels at about the scale that the refined method would choose."""

    samples: list[Sample]
    side: int
    seed: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, number: int) -> Scene:
        rng = np.random.default_rng([self.seed, number])
        sample = self.samples[number * len(self.samples) // self.length]
        photo = sample.photo()
        zoom = (
            PATCH
            / cell_for(sample.boxes, photo.size).prod() ** 0.5
            * np.exp(rng.uniform(-0.2, 0.2))
        )
        anchor = sample.points[rng.integers(len(sample.points))] * zoom
        corner = anchor - rng.uniform(0.15, 0.85, 2) * self.side
        corner = corner.clip(0, np.maximum(np.multiply(photo.size, zoom) - self.side, 0))
        pixels = photo.reduced(round(max(photo.size) * zoom))
        warp = np.column_stack([np.eye(2) * zoom * photo.size[0] / pixels.shape[1], -corner])
        pixels = cv2.warpAffine(pixels, warp, (self.side, self.side), flags=cv2.INTER_CUBIC)

        points = sample.points * zoom - corner
        points = points[((points >= 0) & (points < self.side)).all(1)]
        if rng.random() < 0.5:
            pixels, points = pixels[:, ::-1].copy(), points * [-1, 1] + [self.side, 0]
        # Labels are points, so every object is taken to have the examples' shape.
        sides = np.median(box_sides(sample.boxes), axis=0) * zoom
        objects = np.zeros(len(points), OBJECT)
        objects["point"] = points
        objects["box"] = np.hstack([points - sides / 2, points + sides / 2]).clip(0, self.side)
        objects["spread"] = (sides[0] / 4) ** 2, 0, (sides[1] / 4) ** 2
        objects["visible"] = box_sides(objects["box"]).prod(1) / sides.prod()
        return Scene(pixels, objects)
