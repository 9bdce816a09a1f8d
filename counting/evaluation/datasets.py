"""Read FSC-147 and CARPK as they are distributed, or a folder of corrected projects."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from counting.errors import InputError
from counting.geometry import parse_boxes
from counting.images import Photo, load_photo
from counting.project import SUFFIX as PROJECT_SUFFIX
from counting.project import read_project
from counting.textfiles import read_json, read_lines

FSC_ANNOTATIONS = "annotation_FSC147_384.json"
FSC_SPLITS = "Train_Test_Val_FSC_147.json"
FSC_CLASSES = "ImageClasses_FSC147.txt"
FSC_IMAGES = "images_384_VarV2"
CARPK_BORDER = 5  # pixels that an example keeps from the photo's edge
CARPK_SIZE = 1280, 720


@dataclass(frozen=True)
class Sample:
    path: Path
    boxes: np.ndarray  # (K, 4) examples
    points: np.ndarray  # (N, 2) every object
    group: str = ""  # the class of its objects

    def photo(self) -> Photo:
        return (
            read_project(self.path)[0]
            if self.path.suffix == PROJECT_SUFFIX
            else load_photo(self.path)
        )


def read_dataset(folder: Path, split: str, seed: int = 0) -> list[Sample]:
    carpk = [
        root
        for root in (folder, folder / "data", folder / "CARPK_devkit/data")
        if (root / "ImageSets").is_dir()
    ]
    if (folder / FSC_ANNOTATIONS).exists():
        samples = _read_fsc147(folder, split)
    elif carpk:
        samples = _read_carpk(carpk[0], split, seed)
    elif projects := sorted(folder.glob(f"*{PROJECT_SUFFIX}")):
        samples = [_read_project(path) for path in projects]
    else:
        raise InputError(
            f"{folder} holds no {FSC_ANNOTATIONS} (FSC-147), ImageSets (CARPK) or project files."
        )
    if not samples:
        raise InputError(f"The {split} split of {folder} is empty. Choose another with --split.")
    if missing := [str(sample.path) for sample in samples if not sample.path.is_file()]:
        raise InputError(f"{len(missing)} photos are missing, such as {', '.join(missing[:3])}.")
    return samples


def _read_project(path: Path) -> Sample:
    """A project's corrected dots are its labels."""
    document = read_project(path)[1]
    if document.dots is None or document.region or len(document.classes) > 1:
        raise InputError(
            f"{path} must hold dots of one class over the whole photo to serve as labels."
        )
    points = np.array([(dot.x, dot.y) for dot in document.dots]).reshape(-1, 2)
    return Sample(path, parse_boxes(document.classes[0].boxes), points, document.classes[0].name)


def _read_fsc147(folder: Path, split: str) -> list[Sample]:
    annotations, splits = read_json(folder / FSC_ANNOTATIONS), read_json(folder / FSC_SPLITS)
    if not isinstance(splits, dict) or not isinstance(splits.get(split), list):
        raise InputError(f"{folder / FSC_SPLITS} has no list of photos named {split!r}.")
    lines = read_lines(folder / FSC_CLASSES) if (folder / FSC_CLASSES).exists() else []
    groups = {name: group for _, line in lines for name, _, group in [line.partition("\t")]}
    samples = []
    for name in splits[split]:
        try:
            entry = annotations[name]
            corners = np.array(entry["box_examples_coordinates"], float).reshape(-1, 4, 2)
            boxes = parse_boxes(np.hstack([corners.min(1), corners.max(1)]))
            points = np.array(entry["points"], float).reshape(len(entry["points"]), 2)
            if not np.isfinite(points).all():
                raise ValueError("a point is not a finite number")
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{folder / FSC_ANNOTATIONS}: the entry for {name} is missing or malformed ({error})."
            ) from error
        samples.append(Sample(folder / FSC_IMAGES / name, boxes, points, groups.get(name, "")))
    return samples


def _read_carpk_boxes(path: Path) -> np.ndarray:
    boxes = []
    for number, line in read_lines(path):
        try:
            boxes.append(np.array(line.split()[:4], float).reshape(4))
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: expected 'x1 y1 x2 y2 class', found {line!r}."
            ) from error
    return np.array(boxes).reshape(-1, 4)


def _read_carpk(root: Path, split: str, seed: int) -> list[Sample]:
    samples = []
    for _, name in read_lines(root / "ImageSets" / f"{split}.txt"):
        boxes = _read_carpk_boxes(root / "Annotations" / f"{name}.txt")
        clear = (boxes[:, :2] >= CARPK_BORDER) & (
            boxes[:, 2:] <= np.subtract(CARPK_SIZE, CARPK_BORDER)
        )
        usable = boxes[(clear & (boxes[:, 2:] > boxes[:, :2])).all(1)]
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        examples = rng.permutation(usable if len(usable) else boxes)[:3]
        samples.append(
            Sample(
                root / "Images" / f"{name}.png", examples, (boxes[:, :2] + boxes[:, 2:]) / 2, "cars"
            )
        )
    return samples
