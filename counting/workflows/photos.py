"""Find the photos of a batch. Paths are plain text here, as there may be 100,000."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from counting.core.errors import InputError
from counting.io.files import as_text
from counting.io.images import SUFFIXES
from counting.io.journal import JOURNAL_NAME


def _pictures_under(folder: Path) -> Iterator[tuple[str, str]]:
    """Each one's name within the folder, and its path."""
    for parent, folders, files in os.walk(folder):
        if JOURNAL_NAME in files:  # it holds our marked photos
            folders.clear()
            continue
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        for name in files:
            if name.lower().endswith(tuple(SUFFIXES)) and not name.startswith("."):
                yield prefix + name, os.path.join(parent, name)


def find_photos(sources: Sequence[Path]) -> dict[str, str]:
    """The full paths of files, and of the pictures under folders, by names that all differ."""
    found: dict[str, str] = {}
    for source in sources:
        if not source.exists():
            raise InputError(
                f"Cannot read {as_text(str(source))}: there is no such file or folder."
            )
        whole = source.absolute()
        pictures = _pictures_under(whole) if source.is_dir() else [(source.name, str(whole))]
        for name, path in sorted(pictures, key=lambda one: one[0].replace("/", "\0")):
            unique, copies = as_text(name), 1
            while found.setdefault(unique, path) != path:
                copies += 1
                unique = f"{copies}/{as_text(name)}"
    if not found:
        raise InputError(f"There are no photos in {', '.join(map(str, sources))}.")
    return found
