"""What a count returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from counting.core.detection import Detection
from counting.core.errors import InputError
from counting.core.options import Options, Settings
from counting.core.outlines import MEAN_PREFIX
from counting.core.photo import Photo
from counting.core.record import Entry, JobRecord, drawn_boxes
from counting.core.table import outlines_of, table_of
from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.exports.spreadsheets import photo_row
from counting.io.files import write_file
from counting.learning.clicks import with_learning
from counting.saving import exported, needs_outlines, with_outlines

DOT = np.dtype([("xy", "f8", 2), ("confidence", "f8"), ("label", "i4")])


@dataclass(frozen=True, eq=False, repr=False)
class Result(Tally):
    """One photo's count. Positions are in pixels of the upright, full-size photo."""

    files: Mapping[str, bytes | Photo] = field(default_factory=dict)

    @classmethod
    def of(cls, photo: Photo, options: Options, detection: Detection) -> "Result":
        """A job of one photo, which also holds the photo of any borrowed examples."""
        own = [detection.boxes] if options.find_examples else options.own_classes.values()
        boxes, files = drawn_boxes(own, options.negatives), {"photo": photo}
        entries = [Entry.of("photo", photo, boxes=boxes, detections={options.method: detection})]
        if lent := options.exemplars:
            boxes, files["examples"] = (
                drawn_boxes(lent.classes.values(), lent.negatives),
                lent.photo,
            )
            entries.append(Entry.of("examples", lent.photo, boxes=boxes, only_lends=True))
        record = JobRecord(
            name=photo.name,
            settings=Settings(**options.model_dump(include=set(Settings.model_fields))),
            classes=options.class_names,
            region=options.region,
            regions=options.regions,
            measuring=options.measuring(photo),
            lender=entries[-1].id,
            lesson=lent and lent.lesson,
            photos=entries,
        )
        result = cls(record, entries[0], files)
        result = result._with_entry(result.entry)._applying(options)
        if unknown := options.filters.keys() - set(
            result.objects.keys() if result.objects is not None else ()
        ):
            means = [name for name in result.table if name.startswith(MEAN_PREFIX)]
            raise InputError(
                f"There is no measurement {min(unknown)!r}. This photo has: {', '.join(means)}."
            )
        return result

    def __repr__(self) -> str:
        return f"Result({self.entry.name!r}, {self.method}, count={self.count:g})"

    @cached_property
    def photo(self) -> Photo:
        return JobContents(self.record, self.files).photo(self.entry)

    @property
    def boxes(self) -> np.ndarray:
        """The (N, 4) examples, given or found."""
        return np.reshape(self.detection.boxes, (-1, 4))

    @property
    def points(self) -> np.ndarray | None:
        """(N, 2) x and y of the counted objects, or None where the method gives no dots."""
        return None if self.objects is None else self.objects.points

    @property
    def dots(self) -> np.ndarray | None:
        """The main columns of `objects`, as a structured array."""
        if (objects := self.objects) is None:
            return None
        dots = np.empty(len(objects), DOT)
        dots["xy"], dots["confidence"], dots["label"] = (
            objects.points,
            objects["confidence"],
            objects["label"],
        )
        return dots

    def corrected(
        self, added: Any = (), removed: Any = (), moved: Any = (), learn: bool = True
    ) -> "Result":
        """This count with further corrections, given as they are to `count`. No network runs."""
        options = Options.parse(
            {"added": added, "removed": removed, "moved": moved, "learn": learn}
        )
        return self._applying(options.within(self.size))

    def _applying(self, options: Options) -> "Result":
        if not (options.added or options.removed or options.moved):
            return self
        if not (dots := self.corrected_dots):
            raise InputError(f"The {self.method} method gives no dots to correct.")
        dots, unmatched = replace(dots, teaches=options.learn), []
        for x, y, *to in (*options.removed, *options.moved):
            if (row := dots.dot_at((x, y))) is None:
                unmatched.append(
                    f"There was no dot to {'move' if to else 'remove'} at ({x:g}, {y:g})."
                )
            else:
                dots = dots.move(row, (to[0], to[1])) if to else dots.remove(row)
        for x, y, name in options.added:
            if name not in (None, *self.class_names):
                raise InputError(
                    f"There is no class {name!r}. Choose one of: {', '.join(self.class_names)}."
                )
            row = dots.dot_at((x, y))
            if row is not None and dots.dots["source"][row] != "found":
                row = row if np.allclose(dots.dots.points[row], (x, y), atol=1) else None
            inherited = 0 if row is None else int(dots.dots["label"][row])
            dots = dots.add(
                (x, y), inherited if name is None else self.class_names.index(name), row
            )
        detection = self.detection.changed(notes=self.detection.notes + unmatched)
        detections = self.entry.detections | {self.method: detection}
        entry = self.entry.changed(corrections=list(dots.corrections), detections=detections)
        return self._with_entry(entry)

    def _with_entry(self, entry: Entry) -> "Result":
        entry = with_learning(self.record, entry)
        result = replace(self, record=self.record.replacing(entry), entry=entry)
        return result.outlined if self.record.measuring.decides_the_count else result

    @cached_property
    def outlined(self) -> "Result":
        """This count, with its outlines in its record."""
        entry = with_outlines(JobContents(self.record, self.files), self.entry)
        return replace(self, record=self.record.replacing(entry), entry=entry)

    @cached_property
    def outlines(self) -> list[np.ndarray] | None:
        """An (M, 2) x, y polygon for each point, made when first asked for."""
        return None if self.objects is None else outlines_of(self.outlined)

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """Columns by name, with a row for each point. Lengths are in `unit`."""
        return table_of(self.outlined)

    def to_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints and the HTTP API returns."""
        objects, settings = self.objects, self.record.settings.changed(method=self.method)
        return photo_row(self) | {
            "backbone": self.detection.backbone,
            "k": settings.used().get("k"),
            "size": list(self.size),
            "boxes": self.boxes.round(2).tolist(),
            "points": None if objects is None else objects.points.tolist(),
            "labels": None if objects is None else objects["label"].tolist(),
            "confidences": None if objects is None else objects["confidence"].tolist(),
            "sources": None if objects is None else objects["source"].tolist(),
            "density_sum": round(float(self.density.sum(dtype=float)), 3),
            "raw_density_sum": round(float(self.raw_density.sum(dtype=float)), 3),
            "seconds": round(self.seconds, 4),
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Export by the file's ending; docs/exports.md lists them."""
        write_file(Path(path), self.exported(Path(path).name))

    def exported(self, name: str) -> bytes:
        """What `save` would write to a file of that name or ending."""
        done = self.outlined if needs_outlines(name) else vars(self).get("outlined", self)
        return exported(JobContents(done.record.narrowed_to(done.entry), self.files), name)
