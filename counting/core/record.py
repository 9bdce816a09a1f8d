"""A job as plain data: what the page edits, a project stores and every export reads.

docs/formats.md describes each field. static/model/job.js mirrors the rules here.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from counting.core.corrections import Correction
from counting.core.detection import Detection
from counting.core.errors import InputError
from counting.core.lesson import Lesson
from counting.core.limits import (
    MAX_BOXES,
    MAX_CLASS_NAME,
    MAX_CLASSES,
    MAX_CORRECTIONS,
    MAX_NAMED_REGIONS,
    MAX_PANELS,
    MAX_PHOTOS,
)
from counting.core.methods import METHODS
from counting.core.model import Box, Label, Model, Polygon
from counting.core.options import DEFAULT_CLASS, Settings, Share
from counting.core.outlines import Measuring, Outlines, Redrawn
from counting.core.photo import Facts, Photo, PixelSize, Reading

FORMAT_VERSION = 2
Key = Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")]
Name = Annotated[str, Field(max_length=1000)]
NamedRegions = Annotated[dict[Name, Polygon], Field(max_length=MAX_NAMED_REGIONS)]


class DrawnBox(Model):
    box: Box
    label: Label | None = 0  # None marks "not these"


class Panel(Model):
    """One part of a comparison: its detection, or why it has none."""

    settings: Settings
    detection: Detection | None = None
    error: str | None = None


class Overrides(Model):
    """What a photo has of its own, in place of the job's."""

    region: Polygon | Literal["whole"] | None = None
    regions: NamedRegions | None = None
    sensitivity: Share | None = None
    pixel_size: PixelSize | None = None


class Entry(Model):
    """One photo of a job, and the work on it."""

    id: Key
    file: Key  # the frames of one file share it
    name: Name = "photo"
    size: tuple[PositiveInt, PositiveInt] | None = None  # None until the file has been read
    reading: Reading = Reading()
    facts: Facts = Facts()
    boxes: list[DrawnBox] = Field(default=[], max_length=MAX_BOXES)
    own: Overrides = Overrides()
    corrections: list[Correction] = Field(default=[], max_length=MAX_CORRECTIONS)
    detections: dict[str, Detection] = {}  # by method
    outlines: Outlines | None = None
    redrawn: list[Redrawn] = Field(default=[], max_length=MAX_CORRECTIONS)
    error: str | None = None  # why it cannot be read or counted
    checked: bool = False
    only_lends: bool = False  # it is here for its boxes, and is in no total
    panels: list[Panel] = Field(default=[], max_length=MAX_PANELS)
    true_count: FiniteFloat | None = None

    @classmethod
    def of(cls, key: str, photo: Photo, **fields: Any) -> "Entry":
        asked = photo.reading.changed(lent_channel=None, lent_brightness=None)
        entry = cls(
            id=key,
            file=key,
            name=photo.name,
            size=photo.size,
            reading=asked,
            facts=photo.facts,
            **fields,
        )
        return entry if photo.file else entry.flattened()

    def flattened(self) -> "Entry":
        """For a plain copy of the picture, which has no other channels or frames to choose."""
        return self.changed(reading=Reading(), facts=self.facts.changed(channels=[], frames=1))

    def boxes_of(self, label: int | None) -> list[Box]:
        return [drawn.box for drawn in self.boxes if drawn.label == label]

    @property
    def boxed_labels(self) -> list[int]:
        return sorted({drawn.label for drawn in self.boxes if drawn.label is not None})


def drawn_boxes(classes: Iterable[list[Box]], negatives: list[Box]) -> list[DrawnBox]:
    groups: list[tuple[int | None, list[Box]]] = [*enumerate(classes), (None, negatives)]
    return [DrawnBox(box=box, label=label) for label, boxes in groups for box in boxes]


class JobRecord(Model):
    version: Literal[2] = 2
    name: Name = "photo"
    settings: Settings = Settings()
    classes: list[Annotated[str, Field(max_length=MAX_CLASS_NAME)]] = Field(
        default=[DEFAULT_CLASS], min_length=1, max_length=MAX_CLASSES
    )
    region: Polygon | None = None
    regions: NamedRegions = {}
    measuring: Measuring = Measuring()
    lender: Key | None = None  # the photo whose boxes serve those that have none
    lesson: Lesson | None = None  # what checked photos, here or elsewhere, have taught
    photos: list[Entry] = Field(min_length=1, max_length=MAX_PHOTOS)

    @model_validator(mode="after")
    def _is_consistent(self) -> "JobRecord":
        keys = [entry.id for entry in self.photos]
        if len(set(keys)) < len(keys) or self.lender not in (None, *keys):
            raise ValueError("its photos are mixed up")
        if len(set(self.classes)) < len(self.classes):
            raise InputError("Two classes have the same name. Rename one.")
        for entry in self.photos:
            if entry.detections.keys() - METHODS.keys():
                raise ValueError("a method is unknown")
            if entry.detections and not entry.size:
                raise ValueError("a counted photo has no size")
            labels = [*entry.boxed_labels, *(one.label for one in entry.corrections)]
            for detection in entry.detections.values():
                for objects in filter(None, (detection.objects, detection.candidates)):
                    labels += [objects["label"].min(), objects["label"].max()]
            if any(label not in range(len(self.classes)) for label in labels):
                raise ValueError("a dot or box belongs to no class")
        return self

    @property
    def counted_photos(self) -> list[Entry]:
        return [entry for entry in self.photos if not entry.only_lends]

    def lender_of(self, entry: Entry) -> Entry | None:
        """The photo whose boxes this one borrows."""
        if entry.boxed_labels:
            return None
        return next(
            (one for one in self.photos if one.id == self.lender and one.boxed_labels), None
        )

    def reading_of(self, entry: Entry) -> Reading:
        lender = self.lender_of(entry)
        return entry.reading.following(lender.reading, lender.facts) if lender else entry.reading

    def region_of(self, entry: Entry) -> Polygon | None:
        own = entry.own.region
        return None if own == "whole" else own or self.region

    def regions_of(self, entry: Entry) -> dict[str, Polygon]:
        return self.regions if entry.own.regions is None else entry.own.regions

    def sensitivity_of(self, entry: Entry) -> float:
        return self.settings.sensitivity if entry.own.sensitivity is None else entry.own.sensitivity

    def classes_on(self, entry: Entry) -> dict[str, list[Box]]:
        """The classes that have boxes on a photo."""
        return {self.classes[label]: entry.boxes_of(label) for label in entry.boxed_labels}

    def method_of(self, entry: Entry) -> str:
        """Whose count stands for a photo. Dots that were corrected or are one row of many always do."""
        settled = entry.corrections or entry.checked or len(self.counted_photos) > 1
        dotted = [name for name, one in entry.detections.items() if one.objects is not None]
        return dotted[0] if settled and dotted else self.settings.method

    def replacing(self, entry: Entry) -> "JobRecord":
        return self.changed(photos=[entry if one.id == entry.id else one for one in self.photos])

    def narrowed_to(self, entry: Entry) -> "JobRecord":
        """A job of one photo, with all that is needed to count it again."""
        lender = self.lender_of(entry)
        lent = (
            [
                lender.changed(
                    only_lends=True, detections={}, panels=[], corrections=[], outlines=None
                )
            ]
            if lender
            else []
        )
        return self.changed(
            name=entry.name,
            settings=self.settings.changed(method=self.method_of(entry)),
            lender=(lender or entry).id,
            photos=[entry, *lent],
        )
