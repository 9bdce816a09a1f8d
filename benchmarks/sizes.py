"""How many objects are found at other sizes than the boxes', in one photo with them.

python -m benchmarks.sizes [FOLDER...], in FSC-147's layout. Generated objects lie mixed on one ground.
A real photo that is counted well gets a resized copy of itself beside it.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks import pictures
from counting import count
from counting.core.geometry import match_points, typical_side
from counting.evaluation.datasets import read_dataset

ZOOMS = 1 / 3, 1 / 2, 2, 3
PHOTOS_OF_A_CLASS = 2
KINDS = (
    (pictures.seed, (52, 66, 78)),
    (pictures.pill((0.85, 0.15, 0.15)), (190, 185, 175)),
    (pictures.log, (40, 45, 35)),
    (pictures.cell, (232, 222, 226)),
)
# A zoom, pixels, boxes, every object's place, and which of them are at that zoom.
Case = tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def generated() -> Iterator[Case]:
    for number, (painter, ground) in enumerate(KINDS):
        for size in (640, 480), (1400, 1000):
            for zoom in ZOOMS:
                sides = {round(42 * zoom): 4 if zoom > 1 else 10, 42: 15}
                picture = pictures.mixed_sizes(size, sides, painter, ground, number)
                boxes = np.array(picture.examples(1))
                yield zoom, picture.pixels, boxes, picture.points, picture.kinds == 0


def real(folder: Path) -> Iterator[Case]:
    used = Counter()
    for sample in read_dataset(folder, "test"):
        if used[sample.group] == PHOTOS_OF_A_CLASS or not 8 <= len(sample.points) <= 100:
            continue
        pixels, boxes = sample.photo().pixels, sample.boxes[:3]
        if (
            typical_side(boxes) < 24
            or abs(count(pixels, boxes).count / len(sample.points) - 1) > 0.1
        ):
            continue
        used[sample.group] += 1
        size = np.array(pixels.shape[1::-1])
        for zoom in ZOOMS:
            corner = (
                (boxes[0, :2] * zoom - size / 2).clip(0, (size * (zoom - 1)).clip(0)).astype(int)
            )
            filter_ = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
            copy = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=filter_)
            copy = copy[corner[1] :, corner[0] :][: size[1], : size[0]]
            points = sample.points * zoom - corner
            points = points[((points > 0) & (points < size)).all(1)] + np.array([size[0], 0])
            if not len(points):
                continue
            below = np.full((size[1] - len(copy), *copy.shape[1:]), cv2.mean(pixels)[:3], np.uint8)
            both, places = (
                np.hstack([pixels, np.vstack([copy, below])]),
                np.vstack([sample.points, points]),
            )
            yield zoom, both, boxes, places, np.arange(len(places)) >= len(sample.points)


def report(name: str, cases: Iterator[Case]) -> None:
    shares = defaultdict(list)
    for zoom, pixels, boxes, places, resized in cases:
        dots = count(pixels, boxes).points
        pairs = np.reshape(match_points(dots, places, typical_side(boxes) * zoom**0.5 / 2), (-1, 2))
        shares[zoom].append(
            [resized[pairs[:, 1]].sum() / resized.sum(), 1 - len(pairs) / len(dots)]
        )
    for zoom, rows in shares.items():
        found, false = np.mean(rows, 0)
        print(
            f"{name}, {len(rows)} at {zoom:.2g}x: {found:.0%} found; {false:.0%} of all dots are false"
        )


if __name__ == "__main__":
    report("generated", generated())
    for folder in map(Path, sys.argv[1:]):
        report(folder.name, real(folder))
