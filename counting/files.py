"""Write files whole or not at all, and keep a journal that lets a long job resume."""

import json
from pathlib import Path
from typing import Any

from counting.errors import InputError

JOURNAL_VERSION = 1


def write_file(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name[-200:]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


class Journal:
    """Finished rows by key, in a folder that belongs to one job."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._path = folder / "journal.jsonl"
        header = json.dumps({"version": JOURNAL_VERSION, "settings": settings}, sort_keys=True)
        if self._path.exists():
            first, *lines = self._path.read_text("utf-8").split("\n")
            if first != header:
                raise InputError(
                    f"{folder} holds the results of a run with other settings. Use another --out."
                )
            lines = lines[:-1]  # what follows the last line end was cut short
        elif folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Use a new folder for --out.")
        else:
            lines = []
        try:
            self.rows: dict[str, dict[str, Any]] = dict(json.loads(line) for line in lines if line)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self._path} is damaged. Use another --out.") from error
        write_file(self._path, "\n".join([header, *lines, ""]).encode())

    def add(self, key: str, row: dict[str, Any]) -> None:
        self.rows[key] = row
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, row]) + "\n")
