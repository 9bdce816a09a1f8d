"""The way in for every interface."""

from functools import cache
from typing import Any

from counting.core.options import parse_options
from counting.core.progress import Progress, no_progress
from counting.core.record import Entry
from counting.engine.runtime import Caller, Runtime
from counting.io.contents import JobContents
from counting.io.images import PhotoSource, load_photo
from counting.learning.clicks import with_learning
from counting.methods.dispatch import detect
from counting.result import Result


class Counter:
    """Keeps models and recent features, so that a recount of the same photo is quick."""

    def __init__(self, device: str | None = None, *, runtime: Runtime | None = None) -> None:
        """`device` is "cuda", "mps" or "cpu"; by default, the best that there is."""
        self.runtime = runtime or Runtime(device)

    def count(
        self,
        image: PhotoSource,
        boxes: Any = None,
        *,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Result:
        """Count the objects in a photo: a path, a PIL image or an RGB array.

        Boxes are (x1, y1, x2, y2) in pixels of the upright, full-size photo. The options are the
        fields of `counting.core.options.Options`; docs/python.md describes each.
        """
        asked = parse_options(boxes=boxes, **options)
        photo = load_photo(image, asked.reading)
        asked = asked.within(photo.size)
        return Result.of(photo, asked, self.runtime.run(detect, photo, asked, Caller(progress)))

    def count_entry(
        self,
        job: JobContents,
        entry: Entry,
        method: str,
        caller: Caller | None = None,
        **more: Any,
    ) -> Entry:
        """A job's photo with a fresh detection by `method`. Its corrections stay."""
        photo, options = job.question(entry, method, **more)
        detection = self.runtime.run(detect, photo, options, caller or Caller())
        if options.spec.tells_kinds_apart and not options.find_examples:  # some have no boxes yet
            detection = detection.relabelled(
                [job.record.classes.index(one) for one in options.class_names]
            )
        facts = photo.facts if photo.facts.brightness or not entry.size else entry.facts
        detections = entry.detections | {method: detection}
        entry = entry.changed(size=photo.size, facts=facts, detections=detections, error=None)
        return with_learning(job.record, entry) if options.spec.gives_dots else entry


@cache
def shared_counter() -> Counter:
    return Counter()


def count(image: PhotoSource, boxes: Any = None, **options: Any) -> Result:
    """`Counter.count` on a counter that the whole program shares."""
    return shared_counter().count(image, boxes, **options)
