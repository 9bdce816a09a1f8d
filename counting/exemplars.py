"""Examples taken from one photo, to count others with."""

from os import PathLike
from pathlib import Path
from typing import Any

from counting.errors import InputError
from counting.images import PhotoSource, load_photo
from counting.request import make_request


class Exemplars:
    """A photo with its boxes. Pass it to `count` as `exemplars`."""

    def __init__(
        self, image: PhotoSource, boxes: Any = None, *, classes: Any = None, negatives: Any = None
    ) -> None:
        request = make_request(method="refined", boxes=boxes, classes=classes, negatives=negatives)
        self.photo = load_photo(image)
        self.request = request.within(self.photo.size)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a project file, which the page opens too."""
        from counting.document import Document
        from counting.export import FORMATS
        from counting.files import write_file

        write_file(
            Path(path),
            FORMATS["counting"](self.photo, Document.of_request(self.photo, self.request)),
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Exemplars":
        """Take the boxes of any project file."""
        from counting.project import read_project

        photo, document = read_project(Path(path))
        if not document.boxes_by_class():
            raise InputError(f"{path} has no boxes. Open it in the page and draw some.")
        return cls(photo, classes=document.boxes_by_class(), negatives=document.negatives)
