"""Count many photos, decoding the next while the model works on this one."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from counting.core.errors import InputError
from counting.core.options import parse_options
from counting.counter import Counter
from counting.engine.weights import digest_for
from counting.io.exports.spreadsheets import Row, counts_csv, failed_row, photo_row
from counting.io.files import as_text, file_stamp, with_ending, write_file
from counting.io.images import SUFFIXES, load_photo
from counting.io.journal import JOURNAL_NAME, Journal
from counting.result import Result


def _pictures_under(folder: Path) -> dict[str, Path]:
    ours = {journal.parent for journal in folder.rglob(JOURNAL_NAME)}  # they hold our marked photos
    return {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not path.name.startswith(".")
        and ours.isdisjoint(path.parents)
    }


def find_photos(sources: Sequence[Path]) -> dict[str, Path]:
    """Files, and the pictures under folders, by names that differ from each other."""
    found: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(
                f"Cannot read {as_text(str(source))}: there is no such file or folder."
            )
        for name, path in (
            _pictures_under(source) if source.is_dir() else {source.name: source}
        ).items():
            unique, copies = as_text(name), 1
            while found.setdefault(unique, path) != path:
                copies += 1
                unique = f"{copies}/{as_text(name)}"
    if not found:
        raise InputError(f"There are no photos in {', '.join(map(str, sources))}.")
    return found


def as_row(name: str, outcome: Result | InputError) -> Row:
    if isinstance(outcome, InputError):
        return failed_row(name, str(outcome))
    return outcome.to_dict() | {"image": name}


@dataclass(frozen=True)
class Batch:
    counter: Counter
    options: dict[str, Any]  # of `count`

    def count_each(self, paths: Sequence[Path]) -> Iterator[Result | InputError]:
        """A result for each path, or why there is none. Two photos are in memory at a time."""
        reading = parse_options(**self.options).reading
        with ThreadPoolExecutor(1) as decoder:
            upcoming = [decoder.submit(load_photo, path, reading) for path in paths[:1]]
            for number in range(1, len(paths) + 1):
                upcoming += [
                    decoder.submit(load_photo, path, reading) for path in paths[number : number + 1]
                ]
                try:
                    yield self.counter.count(upcoming.pop(0).result(), **self.options)
                except InputError as error:
                    yield error

    def _settings(self, formats: Sequence[str]) -> dict[str, Any]:
        """What must be the same to carry on from an earlier run."""
        settings = self.options | {"formats": list(formats)}
        if lent := self.options.get("exemplars"):
            settings["exemplars"] = [lent.photo.digest, lent.classes, lent.negatives]
            settings["examples_channel"] = lent.photo.reading.channel
            settings["examples_frame"] = lent.photo.reading.frame
        return settings

    def count_into(
        self, photos: dict[str, Path], out: Path, formats: Sequence[str]
    ) -> Iterator[Row]:
        """Yield each photo's row, and write its exports and then counts.csv under `out`.

        An earlier run's row is kept while its photo, the weights and its exports are unchanged.
        """
        weights = digest_for(parse_options(**self.options))
        journal = Journal(out, self._settings(formats), weights, photos)
        stamps = {name: file_stamp(path) for name, path in photos.items()}

        def exports(name: str) -> list[Path]:
            return [out / with_ending(name, ending) for ending in formats]

        rows = {
            name: row
            for name, stamp in stamps.items()
            if (row := journal.find(name, stamp))
            and "error" not in row
            and all(map(Path.exists, exports(name)))
        }
        outcomes = self.count_each([path for name, path in photos.items() if name not in rows])
        for name in photos:
            if name in rows:
                yield rows[name]
                continue
            if isinstance(outcome := next(outcomes), Result):
                for path in exports(name):
                    outcome.save(path)
                rows[name] = photo_row(outcome) | {"image": name}
            else:
                rows[name] = as_row(name, outcome)
            journal.add(name, stamps[name], rows[name])
            yield as_row(name, outcome)
        write_file(out / "counts.csv", counts_csv([rows[name] for name in sorted(rows)]))
