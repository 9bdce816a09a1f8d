"""What `counting evaluate` does not measure: steadiness, negatives, and borrowed examples.

python -m benchmarks.accuracy FOLDER..., each in FSC-147's layout.
"""

import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks import pictures
from counting import Exemplars, count
from counting.evaluation.datasets import Sample, read_dataset

COLOURS = [
    (0.85, 0.15, 0.15),
    (0.8, 0.8, 0.82),
    (0.95, 0.8, 0.2),
    (0.2, 0.4, 0.85),
    (0.95, 0.55, 0.6),
]
BATCH_CLASSES = ("seeds", "pills")


def steadiness(samples: list[Sample]) -> None:
    changes = []
    for sample in samples:
        pixels, boxes = sample.photo().pixels, sample.boxes[:3]
        usual = max(count(pixels, boxes).count, 1)
        flipped = count(pixels[:, ::-1], boxes * [-1, 1, -1, 1] + [pixels.shape[1], 0] * 2).count
        doubled = count(
            cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), boxes * 2
        ).count
        changes.append(np.abs(np.array([flipped, doubled]) / usual - 1))
    print("median change: flipped {:.1%}, doubled {:.1%}".format(*np.median(changes, axis=0)))


def borrowed_examples(samples: list[Sample]) -> None:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.group].append(sample)
    for name in groups.keys() & BATCH_CLASSES:
        first, *others = groups[name]
        exemplars = Exemplars(first.photo(), first.boxes[:3])
        counts = [
            (count(one.path, one.boxes[:3]).count, count(one.path, exemplars=exemplars).count)
            for one in others
        ]
        own, borrowed = np.abs(np.transpose(counts) - [len(one.points) for one in others]).mean(1)
        print(f"{name}: MAE {own:.2f} with their own boxes, {borrowed:.2f} with the first photo's")


def negatives() -> None:
    errors = []
    for number, colours in enumerate(combinations(COLOURS, 2)):
        picture = pictures.scatter(
            (640, 480),
            60,
            48,
            [pictures.pill(colour) for colour in colours],
            (120, 130, 120),
            random_seed=number,
            gap=0.95,
        )
        for kind in (0, 1):
            counts = [
                count(
                    picture.pixels,
                    picture.examples(kind),
                    negatives=picture.examples(1 - kind, many),
                ).count
                for many in (0, 2)
            ]
            errors.append(np.abs(np.divide(counts, (picture.kinds == kind).sum()) - 1))
    without, given = (np.array(errors) <= 0.1).sum(0)
    print(
        f"two colours of pill, within 10% of {len(errors)}: {without} alone, {given} with two negatives"
    )


if __name__ == "__main__":
    negatives()
    for folder in sys.argv[1:]:
        print(folder)
        samples = read_dataset(Path(folder), "test")
        steadiness(samples)
        borrowed_examples(samples)
