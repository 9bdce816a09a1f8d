"""A job as a file, in each of the formats that `FORMATS` names."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from counting.core.errors import InputError
from counting.io.contents import JobContents
from counting.io.exports.coco import coco_json
from counting.io.exports.pictures import density_array, marked_photo, report
from counting.io.exports.shapes import geojson, mask_tiff, roi_set
from counting.io.exports.spreadsheets import dots_csv
from counting.io.exports.workbook import workbook
from counting.io.files import with_ending
from counting.io.project import pack_project


class Format(NamedTuple):
    write: Callable[..., bytes]  # given the job and, if it is `of_one_photo`, that photo's tally
    of_one_photo: bool = True
    needs_outlines: bool = False


def _zipped(job: JobContents, ending: str) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for tally in filter(lambda one: one.is_counted, job.tallies()):
            parts = [
                part for part in tally.entry.name.replace("\\", "/").split("/") if part.strip(".")
            ]
            archive.writestr(
                with_ending("/".join(parts), ending), FORMATS[ending].write(job, tally)
            )
    return file.getvalue()


# By file ending.
FORMATS = {
    "png": Format(partial(marked_photo, kind="PNG")),
    "jpg": Format(partial(marked_photo, kind="JPEG")),
    "jpeg": Format(partial(marked_photo, kind="JPEG")),
    "density.png": Format(partial(marked_photo, kind="PNG", layer="density")),
    "raw-density.png": Format(partial(marked_photo, kind="PNG", layer="raw_density")),
    "report.png": Format(partial(report, numbered=False)),
    "numbered.png": Format(partial(report, numbered=True)),
    "npy": Format(density_array),
    "tif": Format(mask_tiff, needs_outlines=True),
    "roi.zip": Format(roi_set, needs_outlines=True),
    "geojson": Format(geojson, needs_outlines=True),
    "csv": Format(dots_csv, of_one_photo=False, needs_outlines=True),
    "xlsx": Format(workbook, of_one_photo=False, needs_outlines=True),
    "json": Format(coco_json, of_one_photo=False, needs_outlines=True),
    "counting": Format(pack_project, of_one_photo=False),
}
ENDINGS = ", ".join(f".{ending}" for ending in FORMATS)
FORMATS |= {
    f"{ending}.zip": Format(partial(_zipped, ending=ending), False, one.needs_outlines)
    for ending, one in FORMATS.items()
    if one.of_one_photo
}


def find_format(name: str) -> str:
    """The format that a file name, or a bare ending, asks for."""
    if endings := [ending for ending in FORMATS if f".{name}".lower().endswith(f".{ending}")]:
        return max(endings, key=len)
    raise InputError(f"Cannot tell a format from {name!r}. End it with one of: {ENDINGS}.")


def export_bytes(job: JobContents, ending: str) -> bytes:
    """The job must have the outlines that the format needs."""
    chosen, tallies = FORMATS[ending], job.tallies()
    if chosen.of_one_photo and len(tallies) != 1:
        raise InputError(
            f"That format holds one photo, and the job has {len(tallies)}. "
            f"End the name with .{ending}.zip for all."
        )
    return chosen.write(job, *tallies) if chosen.of_one_photo else chosen.write(job)
