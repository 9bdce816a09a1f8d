"""One photo to time things on, and its table of times."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from benchmarks import pictures

BATCH, SLICES = 4, 8
EXPORTS = (
    "jpg", "png", "report.png", "numbered.png", "csv", "xlsx", "json", "geojson", "roi.zip", "tif",
    "npy", "counting",
)  # fmt: skip
COLUMNS = "Model", "Python", "Command", "HTTP", "Page"


@dataclass
class Case:
    folder: Path
    picture: pictures.Picture
    whole: bool  # False leaves out the papers' methods, and what counts several photos
    table: dict[str, dict[str, float]] = field(default_factory=dict)
    copies: int = 0

    def __post_init__(self) -> None:
        Image.fromarray(self.picture.pixels).save(self.folder / "original.jpg", quality=90)
        self.boxes, self.wrong = self.picture.examples(), self.picture.points[5].tolist()
        if self.whole:
            focus = 250 - 20 * np.abs(np.arange(SLICES) - 3, dtype=np.int16)[:, None, None]
            stack = self.picture.pixels[..., 0] * focus.astype(np.uint16)
            tifffile.imwrite(
                self.folder / "original.tif", stack, imagej=True, metadata={"axes": "ZYX"}
            )

    def unseen(self, ending: str = "jpg") -> Path:
        """A copy that no cache knows."""
        self.copies += 1
        path = self.folder / f"{self.copies}.{ending}"
        path.write_bytes((self.folder / f"original.{ending}").read_bytes() + os.urandom(8))
        return path

    def first_counts(self) -> dict[str, tuple[Path, dict[str, Any]]]:
        """Each with its photo and options. The refined count comes last."""
        boxed = {"boxes": self.boxes}
        others = {
            "CountingDINO, k = 1": ("jpg", boxed | {"k": 1}),
            "CountFormer": ("jpg", {}),
            "Stack": ("tif", boxed),
        }
        counts = (others if self.whole else {}) | {"Refined": ("jpg", boxed)}
        return {row: (self.unseen(ending), options) for row, (ending, options) in counts.items()}

    def note(self, row: str, column: str, value: float) -> None:
        self.table.setdefault(row, {})[column] = value

    def timer(self, column: str) -> Callable[..., Any]:
        def timed(row: str, work: Callable[..., Any], *given: Any, **named: Any) -> Any:
            began = time.perf_counter()
            outcome = work(*given, **named)
            self.note(row, column, (time.perf_counter() - began) * 1000)
            return outcome

        return timed

    def print(self, title: str) -> None:
        print(f"| {title}, ms | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
        for row, values in self.table.items():
            cells = (f"{values[one]:,.0f} |" if one in values else "|" for one in COLUMNS)
            print(f"| {row} |", *cells, flush=True)
