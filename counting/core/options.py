"""What to count and how. The checks and defaults of every interface come from `Options`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, ValidationInfo

from counting.core.backbones import BACKBONES, DEFAULT_BACKBONE, find_backbone
from counting.core.errors import InputError
from counting.core.geometry import clip_boxes, parse_boxes, parse_region, rows_of_numbers
from counting.core.lesson import Lesson
from counting.core.limits import (
    MAX_BOXES,
    MAX_CLASS_NAME,
    MAX_CLASSES,
    MAX_LISTED_CORRECTIONS,
    MAX_NAMED_REGIONS,
)
from counting.core.methods import DEFAULT_METHOD, METHODS, Method, find_method
from counting.core.model import Box, Model, Point
from counting.core.outlines import MEAN_PREFIX, SHAPE_POWERS, Limits, Measuring
from counting.core.photo import Channel, Frame, Photo, Reading
from counting.core.units import pixel_size_in

DEFAULT_CLASS = "objects"
LEVELS = range(4)
EVERY_METHOD = ("method", "backbone", "region", "regions", "channel", "frame", "pixel_size", "unit")
EXAMPLE_SOURCES = ("boxes", "classes", "exemplars", "find_examples")
Placed = tuple[float, float, str | None]  # x, y and perhaps a class


@dataclass(frozen=True, eq=False)
class BoxedPhoto:
    """A photo whose boxes serve as the examples for others."""

    photo: Photo
    classes: dict[str, list[Box]]
    negatives: list[Box]
    lesson: Lesson | None = None


def _checked(check: Callable[[Any, str], Any]) -> BeforeValidator:
    """`check` takes a value and its option's name, and gives the value to keep."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        return check(value, info.field_name or "")

    return BeforeValidator(validate)


def _switch(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def _level(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value not in LEVELS:
        raise InputError(f"{name} must be 0, 1, 2 or 3, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def _share(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= value <= 1:  # type: ignore[operator]
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _boxes(value: Any, name: str) -> list[Box]:
    return parse_boxes(value, name).tolist()


def _classes(classes: Any, _: str) -> dict[str, list[Box]]:
    if not isinstance(classes, Mapping):
        raise InputError(
            'Give classes as names with their boxes: {"red": [(x1, y1, x2, y2)], ...}.'
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"There are {len(classes)} classes, over the limit of {MAX_CLASSES}.")
    parsed = {name: _boxes(boxes, "boxes") for name, boxes in classes.items()}
    for name, boxes in parsed.items():
        if not isinstance(name, str) or not name.strip() or len(name) > MAX_CLASS_NAME:
            raise InputError(f"A class name must be text of 1 to {MAX_CLASS_NAME} characters.")
        if not boxes:
            raise InputError(
                f"The class {name!r} has no boxes. Draw a box around one of its objects."
            )
    return parsed


def _places(width: int, form: str) -> Callable[[Any, str], Any]:
    return lambda value, name: rows_of_numbers(
        value, width, MAX_LISTED_CORRECTIONS, f"{name} dots", form
    ).tolist()


def _placed(value: Any, name: str) -> list[Placed]:
    rows: list[Any] = list(value) if isinstance(value, list | tuple | np.ndarray) else [None]
    named = [
        isinstance(row, list | tuple) and len(row) == 3 and isinstance(row[2], str) for row in rows
    ]
    points = _places(2, "(x, y) or (x, y, class)")(
        [row[:2] if has_name else row for row, has_name in zip(rows, named, strict=True)], name
    )
    return [
        (x, y, row[2] if has_name else None)
        for (x, y), row, has_name in zip(points, rows, named, strict=True)
    ]


def _numbered(word: str | None) -> Callable[[Any, str], Any]:
    """A number counted from 1, perhaps typed as text; or `word`, or any name if that is None."""

    def check(value: Any, name: str) -> int | str:
        value = value.strip() if isinstance(value, str) else value
        value = int(value) if isinstance(value, str) and value.isdecimal() else value
        if isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0:
            return int(value)
        if isinstance(value, str) and value and word in (None, value.lower()):
            return word or value
        other = repr(word) if word else "a name"
        raise InputError(f"{name} must be a number counted from 1, or {other}, not {value!r}.")

    return check


def _regions(regions: Any, _: str) -> dict[str, list[Point]]:
    if not isinstance(regions, Mapping) or not all(
        isinstance(name, str) and 0 < len(name) <= MAX_CLASS_NAME for name in regions
    ):
        raise InputError(
            'Give regions as short names with their corners: {"A1": [(x, y), ...], ...}.'
        )
    if len(regions) > MAX_NAMED_REGIONS:
        raise InputError(
            f"There are {len(regions)} regions, over the limit of {MAX_NAMED_REGIONS}."
        )
    return {name: parse_region(corners).tolist() for name, corners in regions.items()}


def _filters(filters: Any, _: str) -> dict[str, Limits]:
    form = (
        'Give filters as measurements with their lowest and highest values: {"area": (20, None)}.'
    )
    if not isinstance(filters, Mapping):
        raise InputError(form)
    for name, ends in filters.items():
        if name not in SHAPE_POWERS and not str(name).startswith(MEAN_PREFIX):
            raise InputError(
                f"There is no measurement {name!r}. "
                f"Choose one of: {', '.join(SHAPE_POWERS)}, {MEAN_PREFIX}CHANNEL."
            )
        if (
            not isinstance(ends, list | tuple)
            or len(ends) != 2
            or not all(end is None or isinstance(end, Real) for end in ends)
        ):
            raise InputError(form)
        if None not in ends and ends[0] > ends[1]:
            raise InputError(f"The lowest {name}, {ends[0]}, is above the highest, {ends[1]}.")
    return {
        name: ends for name, ends in filters.items() if ends[0] is not None or ends[1] is not None
    }


def _exemplars(value: Any, _: str) -> BoxedPhoto:
    if not isinstance(value, BoxedPhoto):
        raise InputError(
            "exemplars must be a counting.Exemplars. Use Exemplars.load() for a saved one."
        )
    return value


Switch = Annotated[bool, _checked(_switch)]
Share = Annotated[float, _checked(_share)]
Boxes = Annotated[list[Box], _checked(_boxes)]


class Settings(Model):
    """The options that hold for a whole job, and that a project stores."""

    method: Annotated[str, _checked(lambda name, _: find_method(name) and name)] = Field(
        default=DEFAULT_METHOD,
        description=f"One of: {', '.join(METHODS)}. By default, the first that can use the options.",
    )
    backbone: Annotated[str, _checked(lambda name, _: find_backbone(name) and name)] = Field(
        default=DEFAULT_BACKBONE, description=f"One of: {', '.join(BACKBONES)}."
    )
    k: Annotated[int, _checked(_level)] = Field(
        default=1, description="CountingDINO's resolution level, 0 to 3."
    )
    ellipse: Switch = Field(default=True, description="CountingDINO's elliptical weighting.")
    threshold: Switch = Field(default=True, description="CountingDINO's threshold.")
    sensitivity: Share = Field(default=0.5, description="0 to 1. Higher keeps more doubtful dots.")
    fixed_scale: Switch = Field(
        default=False, description="Run CountFormer at the paper's one scale."
    )

    @property
    def spec(self) -> Method:
        return METHODS[self.method]

    def used(self) -> dict[str, Any]:
        """Those that the method honours, as keyword arguments of `count`."""
        return self.model_dump(
            include=Settings.model_fields.keys() & {"method", *self.spec.options}
        )

    @property
    def title(self) -> str:
        """The method with its backbone and level, and every other setting that is not the default."""
        words = [self.spec.title]
        for name, value in self.used().items():
            spoken = name.replace("_", " ")
            if name in ("backbone", "k"):
                words.append(value if name == "backbone" else f"k = {value}")
            elif name != "method" and value != Settings.model_fields[name].default:
                switch = spoken if value else f"no {spoken}"
                words.append(switch if isinstance(value, bool) else f"{spoken} {value:g}")
        return ", ".join(words)


class Options(Settings):
    """The keyword arguments of `count`. Make one with `parse_options`."""

    boxes: Boxes = Field(default=[], description="An example, in pixels of the upright photo.")
    classes: Annotated[dict[str, list[Box]], _checked(_classes)] = Field(
        default={}, description="An example of a named class."
    )
    negatives: Boxes = Field(default=[], description="Something not to count.")
    exemplars: Annotated[Any, _checked(_exemplars)] = None
    find_examples: Switch = Field(
        default=False, description="Find examples without boxes, then count with them."
    )
    region: Annotated[
        list[Point] | None, _checked(lambda corners, _: parse_region(corners).tolist())
    ] = Field(
        default=None, description="Count only inside this rectangle (two corners) or polygon."
    )
    added: Annotated[list[Placed], _checked(_placed)] = Field(
        default=[], description="An object that must be counted."
    )
    removed: Annotated[list[Point], _checked(_places(2, "(x, y)"))] = Field(
        default=[], description="A place whose object must not be counted."
    )
    moved: Annotated[list[Box], _checked(_places(4, "(x, y, new x, new y)"))] = Field(
        default=[], description="A dot, and where it should lie."
    )
    learn: Switch = Field(default=True, description="Let similar objects follow the corrections.")
    channel: Annotated[Channel | None, _checked(_numbered(None))] = Field(
        default=None, description="Count one channel, by its name or its number from 1."
    )
    frame: Annotated[Frame | None, _checked(_numbered("max"))] = Field(
        default=None, description="A slice or time point from 1, or max for the brightest of all."
    )
    regions: Annotated[dict[str, list[Point]], _checked(_regions)] = Field(
        default={}, description="A named rectangle or polygon with its own count."
    )
    exclude_edges: Switch = Field(
        default=False, description="Leave out objects that the border cuts."
    )
    filters: Annotated[dict[str, Limits], _checked(_filters)] = Field(
        default={}, description="Count only objects with a measurement in these limits."
    )
    pixel_size: Annotated[FiniteFloat, Field(gt=0, le=1e12)] | None = Field(
        default=None,
        description="A pixel's side in the unit. By default from the file, or else in pixels.",
    )
    unit: Annotated[str, Field(min_length=1, max_length=20)] | None = Field(
        default=None, description="Of every length, such as µm or mm."
    )
    weights: Annotated[str | None, _checked(lambda source, _: str(source))] = Field(
        default=None, description="Trained weights in place of the shipped ones."
    )

    @property
    def own_classes(self) -> dict[str, list[Box]]:
        """The boxes that are drawn on this photo, by class."""
        return {DEFAULT_CLASS: self.boxes} if self.boxes else self.classes

    @property
    def own_boxes(self) -> np.ndarray:
        return np.reshape([box for boxes in self.own_classes.values() for box in boxes], (-1, 4))

    @property
    def class_names(self) -> list[str]:
        """A found object's label is an index into these."""
        return list(self.exemplars.classes if self.exemplars else self.own_classes) or [
            DEFAULT_CLASS
        ]

    @property
    def asked_backbone(self) -> str | None:
        """None leaves the choice to a method's weights."""
        return self.backbone if "backbone" in self.model_fields_set else None

    @property
    def reading(self) -> Reading:
        asked = Reading(channel=self.channel, frame=self.frame)
        if not self.exemplars:
            return asked
        return asked.following(self.exemplars.photo.reading, self.exemplars.photo.facts)

    def measuring(self, photo: Photo) -> Measuring:
        pixel_size = pixel_size_in(self.unit, self.pixel_size, photo.facts.pixel_size)
        return Measuring(
            pixel_size=pixel_size, exclude_edges=self.exclude_edges, filters=self.filters
        )

    def within(self, size: tuple[int, int]) -> "Options":
        """These options with their boxes cut to a photo of `size`."""
        outside = f"outside the {size[0]} x {size[1]} photo."
        if self.region and ((np.max(self.region, 0) <= 0) | (np.min(self.region, 0) >= size)).any():
            raise InputError(f"The region lies {outside}")
        for x, y in (
            *(one[:2] for one in self.added),
            *self.removed,
            *np.reshape(self.moved, (-1, 2)),
        ):
            if not (0 <= x <= size[0] and 0 <= y <= size[1]):
                raise InputError(f"The dot ({x:g}, {y:g}) lies {outside}")

        def clipped(boxes: list[Box]) -> list[Box]:
            return list(map(tuple, clip_boxes(np.reshape(boxes, (-1, 4)), size).tolist()))

        return self.changed(
            boxes=clipped(self.boxes),
            classes={name: clipped(boxes) for name, boxes in self.classes.items()},
            negatives=clipped(self.negatives),
        )


def _default_method(asked: set[str], other_backbone: bool) -> str:
    """The method that the most telling option belongs to."""
    if other_backbone or asked & {"k", "ellipse", "threshold"}:
        return next(name for name, one in METHODS.items() if not one.is_trained)
    has_examples = bool(asked.intersection(EXAMPLE_SOURCES))
    return next(name for name, one in METHODS.items() if one.needs_boxes == has_examples)


def parse_options(**given: Any) -> Options:
    """Validate the keyword arguments of `count`, before any photo is read. None means "not given"."""
    for name in given.keys() - Options.model_fields.keys():
        raise InputError(
            f"Unknown option {name!r}. The options are: {', '.join(Options.model_fields)}."
        )
    options = Options.parse({name: value for name, value in given.items() if value is not None})
    asked = {
        name for name in options.model_fields_set
        if getattr(options, name) != Options.model_fields[name].default
    }  # fmt: skip
    other_backbone = "backbone" in asked and not options.weights
    if "method" not in options.model_fields_set:
        options = options.changed(
            method=_default_method(asked | options.model_fields_set & {"k"}, other_backbone)
        )
    name, method = options.method, options.spec

    for option in sorted(asked - {*method.options, *EVERY_METHOD}):
        able = " or ".join(other for other, entry in METHODS.items() if option in entry.options)
        raise InputError(
            f"The {name} method cannot use {option}. Leave it out, or use the method {able}."
        )
    if method.is_trained and other_backbone:
        raise InputError(
            f"The {name} method is trained for {DEFAULT_BACKBONE} only. Use that backbone, "
            f"or the method {_default_method(asked, True)} with {options.backbone}."
        )
    sources = [source for source in EXAMPLE_SOURCES if source in asked]
    if len(sources) > 1:
        raise InputError(f"Give {sources[0]} or {sources[1]}, not both.")
    if method.needs_boxes and not sources:
        raise InputError(
            f"The {name} method needs boxes. Draw a box around one to three of the things to count."
        )
    if (total := len(options.own_boxes) + len(options.negatives)) > MAX_BOXES:
        raise InputError(f"There are {total} boxes, over the limit of {MAX_BOXES}.")
    return options
