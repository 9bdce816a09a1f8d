"""The journal that lets a long run resume."""

import json
from collections.abc import Iterable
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


class Journal:
    """Finished rows by key, in a folder that belongs to one run.

    A row holds while the `stamp` of its input and the digest of the weights are unchanged.
    """

    def __init__(
        self, folder: Path, settings: dict[str, Any], weights: str | None, keys: Iterable[str]
    ) -> None:
        """Rows other than `keys` are dropped."""
        self._path, self._weights, self._rows = folder / JOURNAL_NAME, weights, {}
        if self._path.exists():
            rows = self._read(settings)
            self._rows = {key: rows[key] for key in keys if key in rows}
        elif folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Use a new folder for --out.")
        lines = [{"version": VERSION, "settings": _telling(settings)}, *self._rows.items()]
        write_file(self._path, "".join(f"{json.dumps(line)}\n" for line in lines).encode())

    def _read(self, settings: dict[str, Any]) -> dict[str, Row]:
        try:
            first, *lines, _cut_short = self._path.read_text("utf-8").split("\n")
            header, rows = json.loads(first), dict(map(json.loads, filter(None, lines)))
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
        return rows

    def find(self, key: str, stamp: Any) -> Row | None:
        """The row, unless it is out of date. Version 1 kept no weights, and not always a stamp."""
        if not (row := dict(self._rows.get(key, {}))):
            return None
        if "weights" not in row:
            row["notes"] = ["Counted by an earlier version of Counting."]
        same = (
            row.pop("stamp", stamp) == stamp and row.pop("weights", self._weights) == self._weights
        )
        return row if same else None

    def add(self, key: str, stamp: Any, row: Row) -> None:
        self._rows[key] = row | {"stamp": stamp, "weights": self._weights}
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, self._rows[key]]) + "\n")
