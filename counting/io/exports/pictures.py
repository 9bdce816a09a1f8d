"""Exports of one photo: its marked picture, a report, and its density."""

import io

import numpy as np
from PIL import Image

from counting.core.errors import InputError
from counting.core.tally import Tally
from counting.drawing.marks import draw_marks, paint_total
from counting.io.contents import JobContents
from counting.io.images import MAX_JPEG_SIDE


def marked_photo(job: JobContents, tally: Tally, kind: str, layer: str | None = None) -> bytes:
    if kind == "JPEG" and max(tally.size) > MAX_JPEG_SIDE:
        raise InputError("The photo is too long for JPEG. Save it as PNG.")
    file, picture = io.BytesIO(), draw_marks(job.photo(tally.entry).pixels, tally, layer)
    paint_total(picture, tally)
    Image.fromarray(picture).save(file, kind, quality=92, compress_level=1)
    return file.getvalue()


def report(job: JobContents, tally: Tally, numbered: bool) -> bytes:
    from counting.drawing.report import report_picture  # matplotlib is slow to import

    return report_picture(job.photo(tally.entry), tally, numbered)


def density_array(job: JobContents, tally: Tally) -> bytes:
    file = io.BytesIO()
    np.save(file, tally.density)
    return file.getvalue()
