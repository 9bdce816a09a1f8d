"""Count many photos, in a run that can be resumed."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from counting.core.errors import ModelError
from counting.io.exports.spreadsheets import Row, counts_csv, failed_row
from counting.io.files import file_stamp, with_ending, write_file
from counting.io.journal import Journal
from counting.workflows.crews import Hire
from counting.workflows.tasks import Counted, Task


def _in_order(names: Iterable[str], rows: Iterator[Row]) -> Iterator[Row]:
    early: dict[str, Row] = {}
    for name in names:
        while name not in early:
            row = next(rows)
            early[row["image"]] = row
        yield early.pop(name)


@dataclass(frozen=True)
class Batch:
    photos: dict[str, str]  # paths by name
    task: Task
    hire: Hire

    def _count(self, photos: dict[str, str]) -> Iterator[tuple[str, Counted]]:
        """In the order that they finish."""
        with self.hire(self.task, len(photos)) as crew:
            for name, outcome in crew.count(photos):
                if isinstance(outcome, ModelError):
                    raise outcome
                if isinstance(outcome, str):
                    failed = failed_row(name, outcome)
                    outcome = Counted(failed, failed, [])
                outcome.summary["image"] = outcome.whole["image"] = name
                yield name, outcome

    def rows(self) -> Iterator[Row]:
        return _in_order(self.photos, (one.whole for _, one in self._count(self.photos)))

    def _settings(self) -> dict[str, Any]:
        """What must be the same to carry on from an earlier run."""
        settings = self.task.options | {"formats": self.task.formats}
        if lent := self.task.options.get("exemplars"):
            settings["exemplars"] = [lent.photo.digest, lent.classes, lent.negatives]
            settings["examples_channel"] = lent.photo.reading.channel
            settings["examples_frame"] = lent.photo.reading.frame
        return settings

    def rows_into(self, out: Path) -> Iterator[Row]:
        """Yield each photo's row, and write its exports and then counts.csv under `out`.

        An earlier run's row is kept while its photo, the weights and its exports are unchanged.
        """
        journal = Journal(out, self._settings(), self.task.weights, self.photos)

        def exports(name: str) -> list[str]:
            return [os.path.join(out, with_ending(name, one)) for one in self.task.formats]

        def is_done(name: str, stamp: list[int] | None) -> bool:
            row = journal.find(name, stamp)
            return bool(row and "error" not in row and all(map(os.path.exists, exports(name))))

        stamps = ((name, file_stamp(path)) for name, path in self.photos.items())
        undone = {name: stamp for name, stamp in stamps if not is_done(name, stamp)}

        def count_undone() -> Iterator[Row]:
            for name, counted in self._count({name: self.photos[name] for name in undone}):
                for path, content in zip(exports(name), counted.exports, strict=False):
                    write_file(Path(path), content)
                journal.add(name, undone[name], counted.summary)
                yield counted.whole

        fresh = _in_order(undone, count_undone())
        for name in self.photos:
            yield next(fresh) if name in undone else journal[name]
        write_file(out / "counts.csv", counts_csv(journal[name] for name in sorted(self.photos)))
