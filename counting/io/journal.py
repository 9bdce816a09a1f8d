"""The journal that lets a long run resume."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from counting.core.errors import InputError
from counting.core.options import Options
from counting.io.files import write_file
from counting.io.migrations import journal_settings_from_version_1

VERSION = 2
JOURNAL_NAME = "journal.jsonl"
Row = dict[str, Any]


def _telling(settings: dict[str, Any]) -> Any:
    """The settings that ask for something, as JSON reads them back."""
    defaults = {name: one.default for name, one in Options.model_fields.items() if name != "method"}
    plain = json.loads(json.dumps(settings))
    return {
        name: one for name, one in plain.items() if one not in (None, [], {}, defaults.get(name))
    }


def _line(value: Any) -> bytes:
    return f"{json.dumps(value)}\n".encode()


class Journal:
    """Finished rows by key, in a folder that belongs to one run.

    A row holds while the `stamp` of its input and the digest of the weights are unchanged.
    """

    def __init__(
        self, folder: Path, settings: dict[str, Any], weights: str | None, keys: Container[str]
    ) -> None:
        """Rows other than `keys` are dropped."""
        self._path, self._weights = folder / JOURNAL_NAME, weights
        self._lines: dict[str, bytes] = {}  # parsed, they would take five times the memory
        if self._path.exists():
            self._read(settings, keys)
        elif folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Use a new folder for --out.")
        header = _line({"version": VERSION, "settings": _telling(settings)})
        write_file(self._path, b"".join([header, *self._lines.values()]))

    def _read(self, settings: dict[str, Any], keys: Container[str]) -> None:
        try:
            with self._path.open("rb") as file:
                header = json.loads(file.readline())
                for line in file:
                    if line.endswith(b"\n") and line.strip():  # else it was cut short
                        key, row = json.loads(line)
                        if row.keys() and key in keys:
                            self._lines[key] = line
            version, theirs = int(header["version"]), header["settings"]
            theirs = _telling(journal_settings_from_version_1(theirs) if version == 1 else theirs)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._path} is damaged. Use another --out.") from error
        if version > VERSION:
            raise InputError(f"{self._path} was written by a newer Counting. Upgrade to resume it.")
        if theirs != _telling(settings):
            raise InputError(
                f"{self._path.parent} holds the results of a run with other settings. Use another --out."
            )

    def _parse(self, key: str) -> tuple[Row, Row]:
        """A row, and what it was made from. Version 1 kept no weights, and not always a stamp."""
        row = json.loads(self._lines[key])[1]
        if "weights" not in row:
            row["notes"] = ["Counted by an earlier version of Counting."]
        return row, {name: row.pop(name) for name in ("stamp", "weights") if name in row}

    def __getitem__(self, key: str) -> Row:
        return self._parse(key)[0]

    def find(self, key: str, stamp: Any) -> Row | None:
        """The row, unless it is out of date."""
        if key not in self._lines:
            return None
        (row, origin), now = self._parse(key), {"stamp": stamp, "weights": self._weights}
        return row if now | origin == now else None

    def add(self, key: str, stamp: Any, row: Row) -> None:
        self._lines[key] = _line([key, row | {"stamp": stamp, "weights": self._weights}])
        with self._path.open("ab") as file:
            file.write(self._lines[key])
