"""A job as a file, in each of the formats that `FORMATS` names."""

import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from counting.document import Document
from counting.errors import InputError
from counting.files import write_file
from counting.images import Photo
from counting.project import encode_pixels, pack_project
from counting.render import render
from counting.tables import to_csv


def _picture(photo: Photo, document: Document, kind: str, layer: str | None = None) -> bytes:
    if kind == "JPEG" and max(photo.size) > 65_000:
        raise InputError("The photo is too long for JPEG. Save it as PNG.")
    file = io.BytesIO()
    Image.fromarray(render(photo.pixels, document, layer)).save(
        file, kind, quality=92, compress_level=1
    )
    return file.getvalue()


def _csv(photo: Photo, document: Document) -> bytes:
    """A row for each class's total, then one for each dot."""
    name, classes = document.name, [one.name for one in document.classes]
    totals = [(name, label, "total", total, "", "", "") for label, total in document.totals()]
    dots = [
        (name, classes[dot.label], dot.source, "", round(dot.x, 2), round(dot.y, 2), dot.confidence)
        for dot in document.dots or []
    ]
    return to_csv(("image", "class", "kind", "count", "x", "y", "confidence"), [*totals, *dots])


def _coco(photo: Photo, document: Document) -> bytes:
    """Each dot is a keypoint, with a square of the typical object's size for tools that need a box."""
    if document.dots is None:
        raise InputError("COCO needs dots, which only the refined method gives.")
    half, annotations = document.counted().object_size / 2, []
    for number, dot in enumerate(document.dots, 1):
        corners = np.clip(
            [[dot.x - half, dot.y - half], [dot.x + half, dot.y + half]], 0, document.size
        )
        sides = corners[1] - corners[0]
        annotations.append({
            "id": number, "image_id": 1, "category_id": dot.label + 1, "iscrowd": 0,
            "bbox": np.round([*corners[0], *sides], 2).tolist(), "area": round(sides.prod(), 2),
            "keypoints": [round(dot.x, 2), round(dot.y, 2), 2], "num_keypoints": 1, "score": dot.confidence,
        })  # fmt: skip
    return json.dumps({
        "info": {"description": "Exported by Counting"},
        "licenses": [],
        "images": [{"id": 1, "file_name": document.name, "width": photo.size[0], "height": photo.size[1]}],
        "categories": [
            {"id": number, "name": one.name, "supercategory": "object", "keypoints": ["centre"], "skeleton": []}
            for number, one in enumerate(document.classes, 1)
        ],
        "annotations": annotations,
    }).encode()  # fmt: skip


def _npy(photo: Photo, document: Document) -> bytes:
    file = io.BytesIO()
    np.save(file, document.counted().density.array())
    return file.getvalue()


def _project(photo: Photo, document: Document) -> bytes:
    return pack_project(photo.file or encode_pixels(photo), document)


# By file ending, the longer endings first.
FORMATS: dict[str, Callable[[Photo, Document], bytes]] = {
    "raw-density.png": partial(_picture, kind="PNG", layer="raw_density"),
    "density.png": partial(_picture, kind="PNG", layer="density"),
    "png": partial(_picture, kind="PNG"),
    "jpg": partial(_picture, kind="JPEG"),
    "jpeg": partial(_picture, kind="JPEG"),
    "csv": _csv,
    "json": _coco,
    "npy": _npy,
    "counting": _project,
}


def find_format(name: str) -> str:
    """The format that a file name, or a bare ending, asks for."""
    for ending in FORMATS:
        if f".{name}".lower().endswith(f".{ending}"):
            return ending
    raise InputError(
        f"Cannot tell a format from {name!r}. End it with one of: .{', .'.join(FORMATS)}."
    )


def export(photo: Photo, document: Document, path: Path) -> None:
    write_file(path, FORMATS[find_format(path.name)](photo, document))
