"""Exports of one photo: its marked picture, and its density."""

import io

import numpy as np
from PIL import Image

from counting.core.errors import InputError
from counting.core.tally import Tally
from counting.drawing.marks import draw_marks
from counting.io.contents import JobContents
from counting.io.images import MAX_JPEG_SIDE


def _only_photo(job: JobContents) -> Tally:
    first, *others = job.tallies()
    if others:
        raise InputError(
            f"That format holds one photo, and the job has {len(others) + 1}. "
            "Save the job as .csv, .json or .counting, or each photo by itself."
        )
    return first


def marked_photo(job: JobContents, kind: str, layer: str | None = None) -> bytes:
    tally, file = _only_photo(job), io.BytesIO()
    if kind == "JPEG" and max(tally.size) > MAX_JPEG_SIDE:
        raise InputError("The photo is too long for JPEG. Save it as PNG.")
    picture = draw_marks(job.photo(tally.entry).pixels, tally, layer)
    Image.fromarray(picture).save(file, kind, quality=92, compress_level=1)
    return file.getvalue()


def density_array(job: JobContents) -> bytes:
    file = io.BytesIO()
    np.save(file, _only_photo(job).density)
    return file.getvalue()
