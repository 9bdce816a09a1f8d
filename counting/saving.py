"""Export a job, outlining its objects first where the format or the count needs that."""

from dataclasses import replace

from counting.core.errors import InputError
from counting.core.limits import MAX_OUTLINED
from counting.core.record import Entry
from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.exports import FORMATS, export_bytes, find_format


def with_outlines(job: JobContents, entry: Entry) -> Entry:
    tally = Tally(job.record, entry)
    if not tally.is_counted or not tally.lacks_outlines or tally.unfiltered is None:
        return entry
    if len(tally.unfiltered) > MAX_OUTLINED:
        raise InputError(
            f"{entry.name} has over {MAX_OUTLINED:,} objects, the limit for measuring. Use a region."
        )
    from counting.methods.outlines.measuring import outline  # torch is slow to import

    return entry.changed(outlines=outline(job.photo(entry), entry, tally.unfiltered))


def needs_outlines(name: str) -> bool:
    return FORMATS[find_format(name)].needs_outlines


def exported(job: JobContents, name: str) -> bytes:
    """In the format that a file name, or a bare ending, asks for."""
    if needs_outlines(name) or job.record.measuring.decides_the_count:
        photos = [
            entry if entry.only_lends else with_outlines(job, entry) for entry in job.record.photos
        ]
        job = replace(job, record=job.record.changed(photos=photos))
    return export_bytes(job, find_format(name))
