"""Exports of one photo: its marked picture, a report, and its density."""

import io

import cv2
import numpy as np

from counting.core.errors import InputError
from counting.core.tally import Tally
from counting.drawing.marks import draw_marks, paint_total
from counting.io.contents import JobContents
from counting.io.images import MAX_JPEG_SIDE


def _encoded(picture: np.ndarray, kind: str) -> bytes:
    """OpenCV writes PNG three times as fast as Pillow. `picture` is overwritten."""
    quality = [cv2.IMWRITE_JPEG_QUALITY, 92] * (kind == "JPEG")
    cv2.cvtColor(picture, cv2.COLOR_RGB2BGR, picture)
    return cv2.imencode(f".{kind}", picture, quality)[1].tobytes()


def marked_photo(job: JobContents, tally: Tally, kind: str, layer: str | None = None) -> bytes:
    if kind == "JPEG" and max(tally.size) > MAX_JPEG_SIDE:
        raise InputError("The photo is too long for JPEG. Save it as PNG.")
    picture = draw_marks(job.photo(tally.entry).pixels, tally, layer)
    paint_total(picture, tally)
    return _encoded(picture, kind)


def report(job: JobContents, tally: Tally, numbered: bool) -> bytes:
    from counting.drawing.report import report_picture  # matplotlib is slow to import

    return _encoded(report_picture(job.photo(tally.entry), tally, numbered), "PNG")


def density_array(job: JobContents, tally: Tally) -> bytes:
    file = io.BytesIO()
    np.save(file, tally.density)
    return file.getvalue()
