"""What to count and how, validated once, before any photo is decoded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from counting.backbones import DEFAULT_BACKBONE, find_backbone
from counting.errors import InputError
from counting.geometry import clip_boxes, parse_boxes, parse_region
from counting.limits import MAX_BOXES, MAX_CLASS_NAME, MAX_CLASSES
from counting.methods import METHODS, find_method

if TYPE_CHECKING:
    from counting.exemplars import Exemplars

DEFAULT_CLASS = "objects"
LEVELS = range(4)


@dataclass(frozen=True, eq=False)
class Request:
    method: str
    backbone: str | None = None  # None: the default, or the one that given weights were trained on
    classes: dict[str, np.ndarray] = field(default_factory=dict)  # each class's (N, 4) boxes
    negatives: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    region: np.ndarray | None = None
    exemplars: "Exemplars | None" = None
    k: int = 1
    ellipse: bool = True
    threshold: bool = True
    sensitivity: float = 0.5
    find_examples: bool = False
    fixed_scale: bool = False
    weights: str | None = None

    @property
    def boxes(self) -> np.ndarray:
        return np.concatenate([np.zeros((0, 4)), *self.classes.values()])

    def within(self, size: tuple[int, int]) -> "Request":
        """This request with its boxes cut to a photo of `size`."""
        if (
            self.region is not None
            and ((self.region.max(0) <= 0) | (self.region.min(0) >= size)).any()
        ):
            raise InputError(f"The region lies outside the {size[0]} x {size[1]} photo.")
        classes = {name: clip_boxes(boxes, size) for name, boxes in self.classes.items()}
        return replace(self, classes=classes, negatives=clip_boxes(self.negatives, size))


OPTIONS = ("boxes", *(option.name for option in fields(Request)))
SWITCHES = {option.name: option.default for option in fields(Request) if option.type is bool}


def _parse_classes(classes: Any) -> dict[str, np.ndarray]:
    if not isinstance(classes, Mapping):
        raise InputError(
            'Give classes as names with their boxes: {"red": [(x1, y1, x2, y2)], ...}.'
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"There are {len(classes)} classes, over the limit of {MAX_CLASSES}.")
    parsed = {}
    for name, boxes in classes.items():
        if not isinstance(name, str) or not name.strip() or len(name) > MAX_CLASS_NAME:
            raise InputError(f"A class name must be text of 1 to {MAX_CLASS_NAME} characters.")
        parsed[name] = parse_boxes(boxes)
        if not len(parsed[name]):
            raise InputError(
                f"The class {name!r} has no boxes. Draw a box around one of its objects."
            )
    return parsed


def _parse_given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that ask for something, each checked by itself."""
    from counting.exemplars import Exemplars

    for name in options.keys() - OPTIONS:
        raise InputError(f"Unknown option {name!r}. The options are: {', '.join(OPTIONS)}.")
    given = {name: value for name, value in options.items() if value is not None}
    for name, default in SWITCHES.items():
        if not isinstance(given.get(name, default), bool | np.bool_):
            raise InputError(f"{name} must be true or false, not {given[name]!r}.")
        if given.get(name) == default:
            del given[name]
    parsers: dict[str, Any] = {
        "boxes": parse_boxes,
        "negatives": lambda boxes: parse_boxes(boxes, "negatives"),
        "classes": _parse_classes,
        "region": parse_region,
    }
    for name in parsers.keys() & given.keys():
        given[name] = parsers[name](given[name])
        if not len(given[name]):
            del given[name]
    if "backbone" in given:
        find_backbone(given["backbone"])
    if "k" in given:
        if (
            isinstance(given["k"], bool)
            or not isinstance(given["k"], Real)
            or given["k"] not in LEVELS
        ):
            raise InputError(f"k must be 0, 1, 2 or 3, not {given['k']!r}.")
        given["k"] = int(given["k"])  # type: ignore[call-overload]
    sensitivity = given.get("sensitivity", 0)
    if not isinstance(sensitivity, Real) or not 0 <= float(sensitivity) <= 1:
        raise InputError(f"sensitivity must be a number from 0 to 1, not {sensitivity!r}.")
    if "exemplars" in given and not isinstance(given["exemplars"], Exemplars):
        raise InputError(
            "exemplars must be a counting.Exemplars. Use Exemplars.load() for a saved one."
        )
    if "weights" in given:
        given["weights"] = str(given["weights"])
    return given


def _needs_own_head(given: dict[str, Any]) -> bool:
    return given.get("backbone", DEFAULT_BACKBONE) != DEFAULT_BACKBONE and "weights" not in given


def make_request(**options: Any) -> Request:
    """Validate the keyword arguments of `counting.count`. None means "not given"."""
    given = _parse_given(options)
    sources = [name for name in ("boxes", "classes", "exemplars", "find_examples") if name in given]
    if given.keys() & {"k", "ellipse", "threshold"} or _needs_own_head(given):
        given.setdefault("method", "countingdino")
    name = given.setdefault("method", "refined" if sources else "countformer")
    method = find_method(name)
    if given.get("k") == Request.k:  # the default asks for nothing
        del given["k"]

    for option in sorted(given.keys() - {*method.options, "method", "backbone", "region"}):
        able = " or ".join(other for other, entry in METHODS.items() if option in entry.options)
        raise InputError(
            f"The {name} method cannot use {option}. Leave it out, or use the method {able}."
        )
    if "weights" in method.options and _needs_own_head(given):
        raise InputError(
            f"The {name} method is trained for {DEFAULT_BACKBONE} only. "
            f"Use that backbone, or the method countingdino with {given['backbone']}."
        )
    if len(sources) > 1:
        raise InputError(f"Give {sources[0]} or {sources[1]}, not both.")
    if "boxes" in method.options and not sources:
        raise InputError(
            f"The {name} method needs boxes. Draw a box around one to three of the things to count."
        )
    if "boxes" in given:
        given["classes"] = {DEFAULT_CLASS: given.pop("boxes")}
    request = Request(**given)
    if (total := len(request.boxes) + len(request.negatives)) > MAX_BOXES:
        raise InputError(f"There are {total} boxes, over the limit of {MAX_BOXES}.")
    return request
