"""Count many photos, decoding the next while the model works on this one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from counting.document import Document
from counting.errors import InputError
from counting.export import export
from counting.files import Journal, write_file
from counting.images import SUFFIXES, Photo, load_photo
from counting.result import Result
from counting.tables import to_csv

Row = dict[str, Any]  # a result's JSON object, or {"image", "count": None, "error"}


def find_photos(sources: Sequence[Path]) -> dict[str, Path]:
    """Files, and the pictures under folders, by names that differ from each other."""
    found: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"Cannot read {source}: there is no such file or folder.")
        if not source.is_dir():
            named = {source.name: source}
        else:
            # A folder with a journal holds our own marked photos.
            ours = {journal.parent for journal in source.rglob("journal.jsonl")}
            named = {
                path.relative_to(source).as_posix(): path
                for path in sorted(source.rglob("*"))
                if path.suffix.lower() in SUFFIXES
                and path.is_file()
                and not path.name.startswith(".")
                and ours.isdisjoint(path.parents)
            }
        for name, path in named.items():
            unique, copies = name, 1
            while found.setdefault(unique, path) != path:
                copies += 1
                unique = f"{copies}/{name}"
    if not found:
        raise InputError(f"There are no photos in {', '.join(map(str, sources))}.")
    return found


def count_each(
    count: Callable[[Photo], Result], paths: Sequence[Path]
) -> Iterator[Result | InputError]:
    """A result for each path, or why there is none. Two photos are in memory at a time."""
    with ThreadPoolExecutor(1) as decoder:
        upcoming = [decoder.submit(load_photo, path) for path in paths[:1]]
        for number in range(len(paths)):
            upcoming += [
                decoder.submit(load_photo, path) for path in paths[number + 1 : number + 2]
            ]
            try:
                yield count(upcoming.pop(0).result())
            except InputError as error:
                yield error


def as_row(name: str, outcome: Result | InputError) -> Row:
    if isinstance(outcome, InputError):
        return {"image": name, "count": None, "error": str(outcome)}
    return outcome.to_dict() | {"image": name}


def batch_csv(rows: Sequence[Row]) -> bytes:
    classes = list(dict.fromkeys(name for row in rows for name in row.get("counts", ())))
    classes = classes if len(classes) > 1 else []
    return to_csv(
        ("image", "count", *classes, "error"),
        (
            (
                row["image"],
                row["count"],
                *(row.get("counts", {}).get(name) for name in classes),
                row.get("error"),
            )
            for row in rows
        ),
    )


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def count_into(
    count: Callable[[Photo], Result],
    photos: dict[str, Path],
    out: Path,
    settings: dict[str, Any],
    formats: Sequence[str],
) -> Iterator[Row]:
    """Yield each photo's row, and write its exports and then counts.csv under `out`.

    Photos that an earlier run with these settings counted are not counted again, unless they changed.
    """
    journal = Journal(out, settings | {"formats": list(formats)})
    stamps = {name: _stamp(path) for name, path in photos.items()}
    pending = {
        name: path for name, path in photos.items()
        if (row := journal.rows.get(name, {})).get("stamp") != stamps[name] or "error" in row
    }  # fmt: skip
    outcomes = count_each(count, list(pending.values()))
    for name in photos:
        if name in pending:
            outcome = next(outcomes)
            if isinstance(outcome, Result):
                document = Document.of_result(outcome)
                for ending in formats:
                    export(outcome.photo, document, out / f"{name}.{ending}")
            row = as_row(name, outcome)
            kept = {
                key: row[key]
                for key in ("image", "count", "counts", "method", "error")
                if key in row
            }
            journal.add(name, kept | {"stamp": stamps[name]})
            yield row
        else:
            yield {key: value for key, value in journal.rows[name].items() if key != "stamp"}
    write_file(out / "counts.csv", batch_csv([journal.rows[name] for name in sorted(journal.rows)]))
