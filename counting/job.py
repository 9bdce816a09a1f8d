"""A person's work: one or many photos, with their boxes, corrections and results."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from counting.core.errors import InputError
from counting.io.contents import JobContents
from counting.io.files import write_file
from counting.io.project import read_project
from counting.result import Result
from counting.saving import exported, with_outlines

if TYPE_CHECKING:
    from counting.counter import Counter


@dataclass(frozen=True, eq=False, repr=False)
class Job(JobContents):
    @classmethod
    def open(cls, path: str | PathLike[str]) -> "Job":
        """Read a project file of any version. Nothing is counted again."""
        contents = read_project(Path(path))
        return cls(contents.record, contents.files)

    def __repr__(self) -> str:
        return f"Job({self.record.name!r}, {len(self.record.counted_photos)} photos)"

    @cached_property
    def results(self) -> list[Result]:
        """Of each photo that has a count, as it was saved, corrections included."""
        counted = [tally for tally in self.tallies() if tally.is_counted]
        return [Result(self.record, tally.entry, self.files) for tally in counted]

    def save(self, path: str | PathLike[str]) -> None:
        """Export by the file's ending. Add .zip to that of a one-photo format for every photo's."""
        write_file(Path(path), exported(self, Path(path).name))

    def recount(self, counter: "Counter | None" = None, weights: str | None = None) -> "Job":
        """This job with every photo counted again, and its corrections kept.

        A photo that was counted with trained `weights` needs weights again.
        """
        from counting.counter import shared_counter  # torch is slow to import

        counter, entries = counter or shared_counter(), []
        for entry in self.record.photos:
            method = self.record.method_of(entry)
            used = entry.detections[method].weights if method in entry.detections else None
            if used and used.name and not weights:
                raise InputError(
                    f"{entry.name} was counted with the weights {used.name}. Give weights."
                )
            if not entry.only_lends:
                entry = counter.count_entry(self, entry, method, weights=weights)
                entry = (
                    with_outlines(self, entry) if self.record.measuring.decides_the_count else entry
                )
            entries.append(entry)
        return replace(self, record=self.record.changed(photos=entries))


def open(path: str | PathLike[str]) -> Job:
    """Read a project file of any version. Nothing is counted again."""
    return Job.open(path)
