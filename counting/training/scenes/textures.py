"""Scenes of bare texture, which teach CountFormer that grain, weave and fibre are not objects."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.artwork import Artwork
from counting.training.scenes.canvas import OBJECT
from counting.training.scenes.generator import Scene, Scenes
from counting.training.scenes.paint import colour, log_uniform, noise, texture
from counting.training.scenes.surroundings import photograph


def _grain(rng: Generator, side: int) -> np.ndarray:
    size, stretch = log_uniform(rng, 1, 16), rng.choice([1, log_uniform(rng, 1, 8)], p=[0.7, 0.3])
    octaves, channels = range(rng.integers(1, 4)), range(rng.choice([1, 3]))
    layers = [
        np.mean([noise(rng, side, side, size * 2**n, stretch) for n in octaves], 0)
        for _ in channels
    ]
    return (colour(rng) + 0.5) / 2 + np.dstack(layers) * log_uniform(rng, 0.06, 0.45)


def _fibres(rng: Generator, side: int) -> np.ndarray:
    base, length = colour(rng), log_uniform(rng, 6, 50)
    picture, many = np.tile(base * 0.4, (side, side, 1)), int(60_000 / length)
    starts, angles = (
        rng.uniform(0, side, (many, 2)),
        rng.normal(rng.uniform(0, np.pi), rng.choice([0.2, 3]), many),
    )
    ends = (
        starts
        + np.column_stack([np.cos(angles), np.sin(angles)])
        * rng.uniform(0.3, 1, (many, 1))
        * length
    )
    for start, end, shade in zip(
        starts.astype(int).tolist(),
        ends.astype(int).tolist(),
        rng.uniform(0.2, 1.4, many),
        strict=True,
    ):
        cv2.line(picture, start, end, (base * shade).tolist(), 1 + int(length / 20))
    return picture


@dataclass(frozen=True)
class Textures(Scenes):
    art: Artwork
    side: int

    def __getitem__(self, number: int) -> Scene:
        rng = np.random.default_rng([self.seed, number])
        style = rng.random()
        if style < 0.25:
            picture = texture(rng, self.art, self.side, self.side, colour(rng))
        else:
            picture = (_grain if style < 0.7 else _fibres)(rng, self.side)
        return Scene(photograph(rng, picture.astype(np.float32), 2), np.zeros(0, OBJECT))
