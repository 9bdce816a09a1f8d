"""Colours and textures that split objects of one shape into two kinds, such as a can's label."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import cdist
from scipy.special import expit

from counting.core.photo import Photo

SIDE, LEVELS = 16, 4  # of an object's small picture, and of each colour channel
CHUNK = 1024  # objects that are described at once
BOX_WEIGHT, SHRINKAGE, ROUNDS = 2, 0.04, 4
UNSPLIT = 0.4  # the spread within kinds, whose means are 1 and -1, from which a cue says nothing
GAIN = 1.5
STRANGE = 3  # times the usual distance to the nearest box, from which an object is a third kind

_steps = (np.arange(SIDE) + 0.5) / SIDE - 0.5
_centred = (1.25 - 2 * np.hypot(_steps, _steps[:, None])).clip(0, 0.6)
_bands = np.stack([_centred * (np.abs(_steps - y) < 0.2)[:, None] for y in (-1 / 3, 0, 1 / 3)])
BANDS = (_bands / _bands.sum((1, 2), keepdims=True)).reshape(3, -1).astype(np.float32)


def _colours(pictures: np.ndarray) -> np.ndarray:
    """A histogram for each of the top, the middle and the bottom."""
    levels = pictures.reshape(len(pictures), -1, 3, 1) * (LEVELS - 1)
    red, green, blue = np.moveaxis(
        (1 - np.abs(levels - np.arange(LEVELS, dtype="f"))).clip(0), 2, 0
    )
    bins = red[..., None, None] * green[:, :, None, :, None] * blue[:, :, None, None]
    return np.sqrt(BANDS @ bins.reshape(len(pictures), SIDE**2, -1)).reshape(len(pictures), -1)


def _textures(pictures: np.ndarray) -> np.ndarray:
    """The usual and the strong changes of brightness, in four directions and over two distances."""
    light, changes = np.log(pictures.mean(3) + 0.1), []
    for step in 1, 3:
        start, end, whole = slice(None, -step), slice(step, None), slice(None)
        for a, b, c, d in (
            (start, whole, end, whole), (whole, start, whole, end),
            (start, start, end, end), (start, end, end, start),
        ):  # fmt: skip
            ordered = np.sort(np.abs(light[:, a, b] - light[:, c, d]).reshape(len(light), -1))
            changes += [ordered[:, round(share * ordered.shape[1])] for share in (0.4, 0.8)]
    return np.sqrt(np.column_stack(changes))


def describe(photo: Photo, points: np.ndarray, sides: np.ndarray, usual: float) -> list[np.ndarray]:
    """A row of each cue for every object. `usual` is an object's side in pixels."""
    pixels = photo.reduced(max(1, round(max(photo.size) * min(1, 2 * SIDE / usual))))
    zoom, described = np.divide(pixels.shape[1::-1], photo.size), []
    offsets = np.stack(np.meshgrid(_steps, _steps), -1).reshape(-1, 2) * 0.95
    for start in range(0, len(points), CHUNK):
        chunk = slice(start, start + CHUNK)
        places = ((points[chunk, None] + offsets * sides[chunk, None]) * zoom - 0.5).T[::-1]
        planes = [map_coordinates(pixels[..., n], places, "f", 1, "nearest").T for n in range(3)]
        pictures = np.stack(planes, -1).reshape(-1, SIDE, SIDE, 3) / np.float32(255)
        described.append((_colours(pictures), _textures(pictures)))
    return [np.vstack(cue) for cue in zip(*described, strict=True)]


class Split(NamedTuple):
    """A direction along which the wanted kind lies around 1, and the other around -1."""

    spread: float
    direction: np.ndarray
    middle: np.ndarray


def _refined(boxed: np.ndarray, labels: np.ndarray, others: np.ndarray, odds: np.ndarray) -> Split:
    """Linear discriminant analysis, in rounds that each label the other objects afresh."""
    rows = np.vstack([boxed, others])
    weights = np.r_[np.full(len(boxed), BOX_WEIGHT), np.ones(len(others))]
    for _ in range(ROUNDS):
        wanted = np.r_[labels, expit(odds)]
        kinds = np.stack([wanted, 1 - wanted]) * weights
        means = kinds @ rows / kinds.sum(1, keepdims=True)
        scatter = sum(
            ((rows - mean).T * kind) @ (rows - mean)
            for kind, mean in zip(kinds, means, strict=True)
        )
        floor = SHRINKAGE * np.linalg.eigvalsh(scatter)[-1] + 1e-6
        difference, middle = means[0] - means[1], means.mean(0)
        direction = np.linalg.solve(scatter + floor * np.eye(len(middle)), difference)
        direction /= max(direction @ difference / 2, 1e-9)
        places = (rows - middle) @ direction
        spread = np.sum(kinds * (places - [[1], [-1]]) ** 2) / weights.sum() + 0.02
        odds = 3 * places[len(boxed) :] / spread
    misplaced = np.mean((places[: len(boxed)] - (2 * labels - 1)) ** 2)
    return Split(spread + misplaced / 2, direction, middle)


def judge(
    cue: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray, others: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """The log odds that objects with this `cue` are of the wanted kind; 0 for those of a third kind.

    It learns from the same cue of the boxes and of `others`, whose log `odds` are a first opinion.
    """
    boxed = np.vstack([wanted, unwanted])
    strangeness = cdist(others, boxed).min(1)
    familiar = strangeness <= (reach := STRANGE * np.median(strangeness))
    others, odds = others[familiar], odds[familiar]
    labels = np.r_[np.ones(len(wanted)), np.zeros(len(unwanted))]
    difference, middle = wanted.mean(0) - unwanted.mean(0), (wanted.mean(0) + unwanted.mean(0)) / 2
    variance = wanted.var(0) + unwanted.var(0) + 0.1 * others.var(0) + 1e-4
    # A small difference that the boxes agree on, such as a band, can hide behind a large one of pose.
    by_boxes = (
        6 * (others - middle) @ way / (difference @ way + 1e-9)
        for way in (difference, difference / variance)
    )
    splits = (_refined(boxed, labels, others, start) for start in (*by_boxes, 2 * odds))
    split = min(splits, key=lambda one: one.spread)
    trust = GAIN * max(0, 1 / split.spread - 1 / UNSPLIT) * (cdist(cue, boxed).min(1) <= reach)
    return trust * ((cue - split.middle) @ split.direction).clip(-1.5, 1.5)
