"""The way in for every interface."""

from functools import cache
from typing import Any

from counting.images import PhotoSource, load_photo
from counting.progress import Progress, no_progress
from counting.request import make_request
from counting.result import Result
from counting.runtime import Runtime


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
        fields of `counting.request.Request`; docs/python.md describes each.
        """
        request = make_request(boxes=boxes, **options)
        photo = load_photo(image)
        return self.runtime.run(photo, request.within(photo.size), progress)


@cache
def shared_counter() -> Counter:
    return Counter()


def count(image: PhotoSource, boxes: Any = None, **options: Any) -> Result:
    """`Counter.count` on a counter that the whole program shares."""
    return shared_counter().count(image, boxes, **options)
