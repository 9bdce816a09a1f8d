"""Examples taken from one photo, to count others with."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from counting.core.errors import InputError
from counting.core.lesson import Lesson
from counting.core.methods import DEFAULT_METHOD
from counting.core.options import BoxedPhoto, parse_options
from counting.core.record import Entry, JobRecord, drawn_boxes
from counting.io.contents import JobContents
from counting.io.files import write_file
from counting.io.images import PhotoSource, load_photo
from counting.io.project import pack_project, read_project
from counting.learning.labels import labelled_entry
from counting.learning.lessons import learn_lesson

if TYPE_CHECKING:
    from counting.counter import Counter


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
        lesson: Lesson | None = None,
    ) -> None:
        drawn = {"boxes": boxes, "classes": classes, "negatives": negatives}
        options = parse_options(method=DEFAULT_METHOD, channel=channel, frame=frame, **drawn)
        photo = load_photo(image, options.reading)
        options = options.within(photo.size)
        super().__init__(photo, options.own_classes, options.negatives, lesson)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a project file, which the page opens too."""
        entry = Entry.of(
            "photo", self.photo, boxes=drawn_boxes(self.classes.values(), self.negatives)
        )
        record = JobRecord(
            name=entry.name,
            classes=list(self.classes),
            lender=entry.id,
            lesson=self.lesson,
            photos=[entry],
        )
        write_file(Path(path), pack_project(JobContents(record, {entry.file: self.photo})))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Exemplars":
        """Take a project's boxes, and what its checked photos have taught."""
        job = read_project(Path(path))
        checked = [entry for entry in job.record.photos if entry.checked]
        return cls._lent_by(job, str(path), job.record.lesson or learn_lesson(job.record, checked))

    @classmethod
    def _lent_by(cls, job: JobContents, name: str, lesson: Lesson | None) -> "Exemplars":
        boxed = [entry for entry in job.record.photos if entry.boxed_labels]
        if not boxed:
            raise InputError(f"{name} has no boxes. Open it in the page and draw some.")
        entry = next((one for one in boxed if one.id == job.record.lender), boxed[0])
        lent = job.boxed_photo(entry)
        lesson = lesson and lesson.for_classes(entry.boxed_labels)
        return cls(lent.photo, classes=lent.classes, negatives=lent.negatives, lesson=lesson)

    @classmethod
    def learn(cls, labelled: Sequence[Any], counter: "Counter | None" = None) -> "Exemplars":
        """Learn from fully labelled photos. The first one's boxes become the examples.

        Each is a corrected project's path, or (photo, boxes, points). For several classes, the boxes
        and the points are each a dict by name. Of a project, the checked photos serve, or else all.
        """
        from counting.counter import shared_counter  # torch is slow to import

        if isinstance(labelled, str | PathLike) or not len(labelled):
            raise InputError("Give a list of corrected projects, or of (photo, boxes, points).")
        counter, examples = counter or shared_counter(), cls._of_labelled(labelled[0])
        results = [
            (counter.count(photo, exemplars=examples, **where), points)
            for one in labelled
            for photo, points, where in _labelled_photos(one)
        ]
        if not results:
            raise InputError("None of those projects holds dots to learn from.")
        entries = [labelled_entry(result, points) for result, points in results]
        lesson = learn_lesson(results[0][0].record.changed(region=None, regions={}), entries)
        return cls(
            examples.photo, classes=examples.classes, negatives=examples.negatives, lesson=lesson
        )

    @classmethod
    def _of_labelled(cls, first: Any) -> "Exemplars":
        if isinstance(first, str | PathLike):
            return cls._lent_by(read_project(Path(first)), str(first), None)
        photo, boxes, _ = _triple(first)
        return cls(photo, classes=boxes) if isinstance(boxes, Mapping) else cls(photo, boxes)


def _triple(labelled: Any) -> tuple[Any, Any, Any]:
    if not isinstance(labelled, tuple | list) or len(labelled) != 3:
        raise InputError("A labelled photo is a project's path, or (photo, boxes, points).")
    return labelled[0], labelled[1], labelled[2]


def _labelled_photos(labelled: Any) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    """Each photo, its points, and the options that say where those are complete."""
    if not isinstance(labelled, str | PathLike):
        photo, _, points = _triple(labelled)
        yield photo, points, {}
        return
    job = read_project(Path(labelled))
    tallies = [tally for tally in job.tallies() if tally.is_counted]
    for tally in [one for one in tallies if one.entry.checked] or tallies:
        if (dots := tally.unfiltered) is not None:
            points = {
                name: dots.points[dots["label"] == label]
                for label, name in enumerate(tally.class_names)
            }
            yield job.photo(tally.entry), points, {"region": tally.region, "regions": tally.regions}
