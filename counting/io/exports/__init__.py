"""A job as a file, in each of the formats that `FORMATS` names."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from counting.core.errors import InputError
from counting.io.contents import JobContents
from counting.io.exports.coco import coco_json
from counting.io.exports.pictures import density_array, marked_photo
from counting.io.exports.spreadsheets import dots_csv
from counting.io.files import write_file
from counting.io.project import pack_project

# By file ending, the longer endings first.
FORMATS: dict[str, Callable[[JobContents], bytes]] = {
    "raw-density.png": partial(marked_photo, kind="PNG", layer="raw_density"),
    "density.png": partial(marked_photo, kind="PNG", layer="density"),
    "png": partial(marked_photo, kind="PNG"),
    "jpg": partial(marked_photo, kind="JPEG"),
    "jpeg": partial(marked_photo, kind="JPEG"),
    "csv": dots_csv,
    "json": coco_json,
    "npy": density_array,
    "counting": pack_project,
}


def find_format(name: str) -> str:
    """The format that a file name, or a bare ending, asks for."""
    for ending in FORMATS:
        if f".{name}".lower().endswith(f".{ending}"):
            return ending
    raise InputError(
        f"Cannot tell a format from {name!r}. End it with one of: .{', .'.join(FORMATS)}."
    )


def export(job: JobContents, path: Path) -> None:
    write_file(path, FORMATS[find_format(path.name)](job))
