"""Read FSC-147 and CARPK as they are distributed, or a folder of corrected projects."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from counting.core.errors import InputError
from counting.core.geometry import parse_boxes
from counting.core.photo import Photo
from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.files import file_stamp
from counting.io.images import load_photo
from counting.io.project import SUFFIX as PROJECT_SUFFIX
from counting.io.project import read_project
from counting.io.text import read_json, read_lines

FSC_ANNOTATIONS = "annotation_FSC147_384.json"
FSC_SPLITS = "Train_Test_Val_FSC_147.json"
FSC_CLASSES = "ImageClasses_FSC147.txt"
FSC_IMAGES = "images_384_VarV2"
CARPK_BORDER = 5  # pixels that an example keeps from the photo's edge
CARPK_SIZE = 1280, 720


@dataclass(frozen=True)
class Sample:
    path: Path
    boxes: np.ndarray  # (K, 4) examples, none if they are borrowed
    points: np.ndarray  # (N, 2) every object
    group: str = ""  # the class of its objects
    object_boxes: np.ndarray | None = None  # (N, 4), where the labels have them
    place: int | None = None  # among a project's photos
    shape: np.ndarray | None = None  # the usual width and height of its objects, if it has no boxes

    @property
    def name(self) -> str:
        return f"{self.path.name}/{self.place + 1}" if self.place else self.path.name

    @property
    def sizing_boxes(self) -> np.ndarray:
        """The examples or, without any, boxes of the objects' usual shape on the first few."""
        if len(self.boxes) or self.shape is None:
            return self.boxes
        return np.hstack([self.points[:3] - self.shape / 2, self.points[:3] + self.shape / 2])

    @property
    def stamp(self) -> str:
        """Changes when the photo or its labels do."""
        labels = (
            np.asarray(one).tobytes()
            for one in (self.boxes, self.points, self.object_boxes)
            if one is not None
        )
        return f"{file_stamp(self.path)} {self.group} {zlib.crc32(b''.join(labels))}"

    def photo(self) -> Photo:
        if self.place is None:
            return load_photo(self.path)
        job = self._job()
        return job.photo(job.record.photos[self.place])

    def masks(self) -> np.ndarray | None:
        """From `masks/NAME.png` beside the photos' folder, in which value n marks the nth point's object."""
        path = self.path.parent.with_name("masks") / f"{self.path.stem}.png"
        return (
            np.asarray(Image.open(path)).astype(np.int32)
            if self.place is None and path.exists()
            else None
        )

    def examples(self, most: int) -> dict[str, Any]:
        """What to count it with, as keyword arguments of `count`."""
        if most and self.place is not None and not len(self.boxes):
            job = self._job()
            if lender := job.record.lender_of(job.record.photos[self.place]):
                return {"exemplars": job.boxed_photo(lender)}
        if most and not len(self.boxes):
            raise InputError("It has no boxes to count with.")
        return {"boxes": self.boxes[:most]}

    def _job(self) -> JobContents:
        return _opened(self.path, str(file_stamp(self.path)))


@lru_cache(maxsize=1)
def _opened(path: Path, stamp: str) -> JobContents:
    return read_project(path)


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
        samples = [sample for path in projects for sample in _read_project(path)]
    else:
        raise InputError(
            f"{folder} holds no {FSC_ANNOTATIONS} (FSC-147), ImageSets (CARPK) or project files."
        )
    if not samples:
        raise InputError(f"The {split} split of {folder} is empty. Choose another with --split.")
    if missing := [str(sample.path) for sample in samples if not sample.path.is_file()]:
        raise InputError(f"{len(missing)} photos are missing, such as {', '.join(missing[:3])}.")
    return samples


def _read_project(path: Path) -> Iterator[Sample]:
    """A project's corrected dots are its labels. Photos without a count are passed over."""
    record = read_project(path).record
    for place, entry in enumerate(record.photos):
        tally = Tally(record, entry)
        if entry.only_lends or (not tally.is_counted and len(record.photos) > 1):
            continue
        if not tally.is_counted or tally.objects is None or tally.region or len(record.classes) > 1:
            raise InputError(
                f"{path} must hold dots of one class over the whole photo to serve as labels."
            )
        shape = np.median(tally.objects.sides, 0) if tally.objects else None
        boxes = parse_boxes(entry.boxes_of(0))
        yield Sample(path, boxes, tally.objects.points, record.classes[0], place=place, shape=shape)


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
            outlines = entry.get("object_boxes")
            outlines = np.array(outlines, float).reshape(len(points), 4) if outlines else None
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{folder / FSC_ANNOTATIONS}: the entry for {name} is missing or malformed ({error})."
            ) from error
        group = groups.get(name, "")
        samples.append(Sample(folder / FSC_IMAGES / name, boxes, points, group, outlines))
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
