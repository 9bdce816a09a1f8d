"""How well look-alikes are told apart: on generated shelves, and in real photos with half their objects edited.

python -m benchmarks.look_alikes [FOLDER], in FSC-147's layout. It takes photos that are counted exactly.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.shelves import RIVALS, shelf
from counting import count
from counting.drawing.masks import label_mask
from counting.evaluation.datasets import read_dataset

PHOTOS_OF_A_CLASS, FEWEST_OBJECTS, BOXES = 2, 16, 3
SHELF_SEEDS = range(10, 14)


def edits(pixels: np.ndarray, outlines: list[np.ndarray]) -> dict[str, np.ndarray]:
    """The photo with those objects changed, in each way."""
    owners = label_mask(outlines, pixels.shape[1::-1])
    tops, bottoms = (np.array([0, *(end(one[:, 1]) for one in outlines)]) for end in (min, max))
    down = (np.arange(len(pixels))[:, None] - tops[owners]) / (bottoms - tops).clip(1)[owners]
    grey = pixels.mean(2, keepdims=True)
    changes = {
        "label": (
            np.abs(down - 0.55) < 0.17,
            0.3 * grey + 0.6 * (255 - pixels[owners > 0].mean(0)),
        ),
        "pattern": (np.sin(down * 19) > 0.3, np.where(grey > 110, pixels * 0.5, pixels + 70.0)),
        "shade": (True, pixels * 0.7),
    }
    edited = {}
    for name, (where, other) in changes.items():
        share = cv2.GaussianBlur(((owners > 0) & where).astype(float), (0, 0), 0.8)[..., None]
        edited[name] = (pixels + (other - pixels) * share).clip(0, 255).astype(np.uint8)
    return edited


def errors_of(pixels: np.ndarray, kinds: list[np.ndarray]) -> list[list[float]]:
    """For each of two kinds, from all of its boxes: the error alone, with negatives, and as a class."""
    boxes = [kind[:BOXES].tolist() for kind in kinds]
    as_classes = count(pixels, classes=dict(zip("ab", boxes, strict=True))).counts
    rows = []
    for kind, name in enumerate("ab"):
        given = [count(pixels, boxes[kind], negatives=one).count for one in ([], boxes[1 - kind])]
        rows.append([abs(one / len(kinds[kind]) - 1) for one in (*given, as_classes[name])])
    return rows


def on_shelves() -> dict[str, list[list[float]]]:
    errors = defaultdict(list)
    for name, rival in RIVALS.items():
        for picture in (shelf(rival, seed) for seed in SHELF_SEEDS):
            errors[name] += errors_of(
                picture.pixels, [picture.boxes[picture.kinds == kind] for kind in (0, 1)]
            )
    return errors


def on_edited_photos(folder: Path) -> dict[str, list[list[float]]]:
    used, errors, rng = defaultdict(int), defaultdict(list), np.random.default_rng(0)
    for sample in read_dataset(folder, "test"):
        if used[sample.group] == PHOTOS_OF_A_CLASS or len(sample.points) < FEWEST_OBJECTS:
            continue
        if (result := count(sample.path, sample.boxes[:3])).count != len(sample.points):
            continue
        used[sample.group] += 1
        outlines = [result.outlines[row] for row in rng.permutation(result.count)]
        boxes = np.array([[*one.min(0), *one.max(0)] for one in outlines])
        for name, pixels in edits(result.photo.pixels, outlines[1::2]).items():
            errors[name] += errors_of(pixels, [boxes[::2], boxes[1::2]])
    return errors


def report(source: str, errors: dict[str, list[list[float]]]) -> None:
    for name, rows in errors.items():
        (alone, told, classes), close = np.mean(rows, 0), np.mean(np.array(rows)[:, 1] <= 0.1)
        print(
            f"{len(rows) // 2} {source}, {name}: {alone:.0%} off alone, {told:.0%} with negatives "
            f"({close:.0%} within 10%), {classes:.0%} as two classes"
        )


if __name__ == "__main__":
    report("shelves", on_shelves())
    for folder in sys.argv[1:]:
        report("edited photos", on_edited_photos(Path(folder)))
