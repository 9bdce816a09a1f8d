"""What a count returns."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from counting.geometry import inside, typical_side
from counting.images import Photo
from counting.request import DEFAULT_CLASS, Request

DOT = np.dtype([("xy", "f8", 2), ("confidence", "f8"), ("label", "i4")])
SURE = 0.65  # a dot of lower confidence is drawn as doubtful


@dataclass(frozen=True, eq=False)
class Result:
    """Positions are in pixels of the upright, full-size photo."""

    photo: Photo
    request: Request  # as it ran: clipped boxes, found examples, and the backbone that was used
    density: np.ndarray = field(repr=False)  # objects per cell, after the threshold
    raw_density: np.ndarray = field(repr=False)  # and before it
    extent: tuple[float, float, float, float]  # the part of the photo that the maps cover
    candidates: np.ndarray | None = field(default=None, repr=False)  # every DOT at any sensitivity
    object_size: float = 0.0  # typical side of an object
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    @classmethod
    def empty(cls, photo: Photo, request: Request, note: str) -> "Result":
        nothing = np.zeros((1, 1), np.float32)
        dots = np.zeros(0, DOT) if request.method == "refined" else None
        size = typical_side(request.boxes) if request.classes else 0.0
        return cls(photo, request, nothing, nothing, (0, 0, *photo.size), dots, size, (note,))

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def boxes(self) -> np.ndarray:
        """The (N, 4) examples, given or found."""
        return self.request.boxes

    @property
    def dots(self) -> np.ndarray | None:
        """The counted objects as an array of DOT, or None where the method gives none."""
        if self.candidates is None:
            return None
        return self.candidates[self.candidates["confidence"] >= 1 - self.request.sensitivity]

    @property
    def points(self) -> np.ndarray | None:
        """(N, 2) x and y of the counted objects."""
        return None if (dots := self.dots) is None else dots["xy"]

    @property
    def count(self) -> int | float:
        return float(self.density.sum(dtype=float)) if (dots := self.dots) is None else len(dots)

    @property
    def class_names(self) -> list[str]:
        """A dot's label is an index into these."""
        exemplars = self.request.exemplars
        return list((exemplars.request if exemplars else self.request).classes) or [DEFAULT_CLASS]

    @property
    def counts(self) -> dict[str, int | float]:
        """The count of each class."""
        if (dots := self.dots) is None:
            return {self.class_names[0]: self.count}
        return {
            name: int((dots["label"] == label).sum()) for label, name in enumerate(self.class_names)
        }

    def masked(self, region: np.ndarray) -> "Result":
        """Only what lies inside a polygon."""
        left, top, right, bottom = self.extent
        rows, columns = self.density.shape
        x = left + (np.arange(columns) + 0.5) * (right - left) / columns
        y = top + (np.arange(rows) + 0.5) * (bottom - top) / rows
        mask, dots = inside(region, x[None], y[:, None]), self.candidates
        if dots is not None:
            dots = dots[inside(region, *dots["xy"].T)]
        return replace(
            self, density=self.density * mask, raw_density=self.raw_density * mask, candidates=dots
        )

    def to_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints and the HTTP API returns."""
        dots = self.dots
        return {
            "image": self.photo.name,
            "count": round(self.count, 3),
            "counts": {name: round(count, 3) for name, count in self.counts.items()},
            "method": self.method,
            "backbone": self.request.backbone,
            "k": self.request.k if self.method == "countingdino" else None,
            "size": list(self.photo.size),
            "boxes": self.boxes.round(2).tolist(),
            "points": None if dots is None else dots["xy"].tolist(),
            "labels": None if dots is None else dots["label"].tolist(),
            "confidences": None if dots is None else dots["confidence"].tolist(),
            "density_sum": round(float(self.density.sum(dtype=float)), 3),
            "raw_density_sum": round(float(self.raw_density.sum(dtype=float)), 3),
            "notes": list(self.notes),
            "seconds": round(self.seconds, 4),
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Export by the file's ending: a marked picture, .csv, .json (COCO), .npy or .counting."""
        from counting.document import Document
        from counting.export import export

        export(self.photo, Document.of_result(self), Path(path))
