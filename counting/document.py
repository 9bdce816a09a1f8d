"""A counting job as plain data: what the page edits, a project file stores and an export draws on."""

import base64
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from counting.backbones import DEFAULT_BACKBONE
from counting.errors import InputError
from counting.images import Photo
from counting.limits import MAX_BOXES, MAX_CLASS_NAME, MAX_CLASSES, MAX_PANELS, MAX_REGION_CORNERS
from counting.methods import METHODS, find_method
from counting.request import DEFAULT_CLASS, Request
from counting.result import Result

FORMAT_VERSION = 1

Coordinate = Annotated[FiniteFloat, Field(ge=-1e9, le=1e9)]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Boxes = Annotated[list[Box], Field(max_length=MAX_BOXES)]
Label = Annotated[int, Field(ge=0, lt=MAX_CLASSES)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Grid(Part):
    rows: int = Field(gt=0)
    columns: int = Field(gt=0)
    values: str  # base64 of little-endian float32, row by row

    @classmethod
    def of(cls, array: np.ndarray) -> "Grid":
        values = base64.b64encode(array.astype("<f4").tobytes()).decode()
        return cls(rows=array.shape[0], columns=array.shape[1], values=values)

    def array(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.values), "<f4").reshape(self.rows, self.columns)

    @model_validator(mode="after")
    def _is_whole(self) -> "Grid":
        if not np.isfinite(self.array()).all():
            raise ValueError("a density is not a finite number")
        return self


class Settings(Part):
    method: str = "refined"
    backbone: str = DEFAULT_BACKBONE  # this and the next three are CountingDINO's
    k: int = 1
    ellipse: bool = True
    threshold: bool = True
    sensitivity: FiniteFloat = 0.5
    fixed_scale: bool = False

    @classmethod
    def of(cls, request: Request) -> "Settings":
        return cls(
            **{
                name: value
                for name in cls.model_fields
                if (value := getattr(request, name)) is not None
            }
        )

    @property
    def title(self) -> str:
        title = find_method(self.method).title
        return f"{title}, {self.backbone}, k = {self.k}" if self.method == "countingdino" else title

    def options(self) -> dict[str, Any]:
        """Those that the method uses, as keyword arguments of `count`."""
        used = {"method", *find_method(self.method).options}
        return self.model_dump(
            include=used | {"backbone"} if self.method == "countingdino" else used
        )


class Outcome(Part):
    """A result, without its photo."""

    count: FiniteFloat
    candidates: list[tuple[Coordinate, Coordinate, FiniteFloat, Label]] | None  # x, y, confidence
    density: Grid
    raw_density: Grid
    extent: Box
    object_size: Coordinate
    boxes: Boxes
    notes: list[str]
    seconds: FiniteFloat

    @classmethod
    def of(cls, result: Result) -> "Outcome":
        dots = result.candidates
        rows = (
            None
            if dots is None
            else np.column_stack([dots["xy"], dots["confidence"], dots["label"]]).tolist()
        )
        return cls(
            count=result.count,
            candidates=rows,
            density=Grid.of(result.density),
            raw_density=Grid.of(result.raw_density),
            extent=result.extent,
            object_size=result.object_size,
            boxes=result.boxes.tolist(),
            notes=list(result.notes),
            seconds=result.seconds,
        )


class ObjectClass(Part):
    name: str = Field(default=DEFAULT_CLASS, max_length=MAX_CLASS_NAME)
    boxes: Boxes = []


class Correction(Part):
    """A dot that a person added or removed. It overrules a found dot within `reach` pixels."""

    x: Coordinate
    y: Coordinate
    reach: Coordinate
    label: Label = 0


class Dot(Part):
    x: Coordinate
    y: Coordinate
    label: Label = 0
    confidence: FiniteFloat = 1
    source: Literal["found", "added"] = "found"


class Panel(Part):
    """One entry of a comparison: its outcome, or why it has none."""

    settings: Settings
    outcome: Outcome | None = None
    error: str | None = None


class Document(Part):
    version: Literal[1] = 1
    name: str = Field(default="photo", max_length=1000)
    size: tuple[int, int]
    settings: Settings = Settings()
    classes: list[ObjectClass] = Field(
        default=[ObjectClass()], min_length=1, max_length=MAX_CLASSES
    )
    negatives: Boxes = []
    region: list[tuple[Coordinate, Coordinate]] | None = Field(
        default=None, max_length=MAX_REGION_CORNERS
    )
    added: list[Correction] = []
    removed: list[Correction] = []
    outcome: Outcome | None = None
    dots: list[Dot] | None = None  # the outcome's, at the chosen sensitivity and corrected
    panels: list[Panel] = Field(default=[], max_length=MAX_PANELS)
    true_count: FiniteFloat | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> "Document":
        if any(
            dot.label >= len(self.classes) for dots in (self.dots or [], self.added) for dot in dots
        ):
            raise ValueError("a dot belongs to no class")
        if any(
            one.method not in METHODS
            for one in (self.settings, *(panel.settings for panel in self.panels))
        ):
            raise ValueError("a method is unknown")
        return self

    @classmethod
    def parse(cls, data: Any) -> "Document":
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError("This project was saved by a newer Counting. Upgrade to open it.")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"The project is not valid: {'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from error

    @classmethod
    def of_request(cls, photo: Photo, request: Request) -> "Document":
        classes = [
            ObjectClass(name=name, boxes=boxes.tolist()) for name, boxes in request.classes.items()
        ]
        if request.exemplars:
            classes = [ObjectClass(name=name) for name in request.exemplars.request.classes]
        return cls(
            name=photo.name,
            size=photo.size,
            settings=Settings.of(request),
            classes=classes or [ObjectClass()],
            negatives=request.negatives.tolist(),
            region=None if request.region is None else request.region.tolist(),
        )

    @classmethod
    def of_result(cls, result: Result) -> "Document":
        document = cls.of_request(result.photo, result.request)
        document.outcome = Outcome.of(result)
        if (dots := result.dots) is not None:
            document.dots = [
                Dot(x=x, y=y, confidence=confidence, label=label)
                for (x, y), confidence, label in dots
            ]
        return document

    def boxes_by_class(self) -> dict[str, list[Box]]:
        """The classes that have boxes."""
        if len({one.name for one in self.classes}) < len(self.classes):
            raise InputError("Two classes have the same name. Rename one.")
        return {one.name: one.boxes for one in self.classes if one.boxes}

    def prompt(self) -> dict[str, Any]:
        """The drawn boxes that the method uses, as keyword arguments of `count`."""
        classes, used = self.boxes_by_class(), find_method(self.settings.method).options
        if "classes" in used:
            return {"classes": classes, "negatives": self.negatives}
        return {"boxes": next(iter(classes.values()), None)} if "boxes" in used else {}

    def totals(self) -> list[tuple[str, float]]:
        """Each class's name and count. A method without dots counts the first class alone."""
        if self.dots is None:
            name = next(iter(self.boxes_by_class()), self.classes[0].name)
            return [(name, round(self.counted().count, 2))]
        tally = np.bincount([dot.label for dot in self.dots], minlength=len(self.classes))
        return [(one.name, int(total)) for one, total in zip(self.classes, tally, strict=True)]

    def counted(self) -> Outcome:
        if self.outcome is None:
            raise InputError("There is no count yet. Draw a box first.")
        return self.outcome
