"""Examples taken from one photo, to count others with."""

from os import PathLike
from pathlib import Path
from typing import Any

from counting.core.errors import InputError
from counting.core.methods import DEFAULT_METHOD
from counting.core.options import BoxedPhoto, parse_options
from counting.core.record import Entry, JobRecord, drawn_boxes
from counting.io.contents import JobContents
from counting.io.files import write_file
from counting.io.images import PhotoSource, load_photo
from counting.io.project import pack_project, read_project


class Exemplars(BoxedPhoto):
    """A photo with its boxes. Pass it to `count` as `exemplars`."""

    def __init__(
        self,
        image: PhotoSource,
        boxes: Any = None,
        *,
        classes: Any = None,
        negatives: Any = None,
        channel: int | str | None = None,
        frame: int | str | None = None,
    ) -> None:
        drawn = {"boxes": boxes, "classes": classes, "negatives": negatives}
        options = parse_options(method=DEFAULT_METHOD, channel=channel, frame=frame, **drawn)
        photo = load_photo(image, options.reading)
        options = options.within(photo.size)
        super().__init__(photo, options.own_classes, options.negatives)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a project file, which the page opens too."""
        entry = Entry.of(
            "photo", self.photo, boxes=drawn_boxes(self.classes.values(), self.negatives)
        )
        record = JobRecord(
            name=entry.name, classes=list(self.classes), lender=entry.id, photos=[entry]
        )
        write_file(Path(path), pack_project(JobContents(record, {entry.file: self.photo})))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Exemplars":
        """Take the boxes of any project file: those that it lends, or else the first that it has."""
        job = read_project(Path(path))
        boxed = [entry for entry in job.record.photos if entry.boxed_labels]
        if not boxed:
            raise InputError(f"{path} has no boxes. Open it in the page and draw some.")
        lent = job.boxed_photo(
            next((one for one in boxed if one.id == job.record.lender), boxed[0])
        )
        return cls(lent.photo, classes=lent.classes, negatives=lent.negatives)
