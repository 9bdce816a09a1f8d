"""The files that visitors upload: where they may be read from, and when they go."""

import contextlib
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import TTLCache

from counting.core.errors import InputError
from counting.core.model import Model
from counting.core.photo import Photo, Reading
from counting.core.record import Entry, JobRecord
from counting.io.contents import JobContents
from counting.io.files import read_file
from counting.io.images import decode_photo, decoding_bytes
from counting.web.memory import MemoryBudget

LIFETIME = 3600  # seconds
MAX_UPLOAD_BYTES = 300_000_000
MAX_JSON_VALUES = 6_000_000  # a value takes far more memory and time than its text
DISK_FULL = "The server's disk is full. Your work is kept; try again later."
MAX_FOLDER_BYTES = 3_000_000_000
DECODED_BYTES, DECODING_BYTES = 800_000_000, 2_500_000_000
STALLED = 120  # seconds without a byte, after which a partial upload is taken to be broken


class UploadGoneError(InputError):
    """The page answers this by uploading its copy again."""


class SentJob(Model):
    """A job as the page sends it."""

    record: JobRecord
    uploads: dict[str, str] = {}  # the path of each file that is needed, by `Entry.file`


@dataclass(frozen=True, eq=False)
class UploadedJob(JobContents):
    paths: dict[str, str]
    uploads: "Uploads"

    def _read(self, entry: Entry) -> Photo:
        return self.uploads.photo(self.paths.get(entry.file), self.record.reading_of(entry))

    def file(self, entry: Entry) -> bytes:
        return read_file(self.uploads.path(self.paths.get(entry.file)))


class Uploads:
    def __init__(self, folder: Path, most_bytes: int = MAX_FOLDER_BYTES) -> None:
        self.folder, self._most_bytes = folder.resolve(), most_bytes
        self._photos: TTLCache[tuple[Path, str], Photo] = TTLCache(
            DECODED_BYTES,
            LIFETIME,
            getsizeof=lambda photo: photo.pixels.nbytes + len(photo.file or b""),
        )
        self._lock = threading.Lock()
        self._memory = MemoryBudget(DECODING_BYTES)

    def holds(self, path: Any) -> bool:
        """Whether `path` names a place in the upload folder, and so no URL or other local file."""
        return (
            isinstance(path, str)
            and "\0" not in path
            and Path(path).is_absolute()
            and Path(path).resolve().is_relative_to(self.folder)
        )

    def path(self, path: Any) -> Path:
        if not self.holds(path) or not Path(path).is_file():
            raise UploadGoneError(
                "That file is not on the server, or has expired. Upload it again."
            )
        return Path(path)

    def job(self, sent: SentJob) -> JobContents:
        return UploadedJob(sent.record, {}, sent.uploads, self)

    def photo(self, path: Any, reading: Reading) -> Photo:
        file = self.path(path)
        key = file, reading.model_dump_json()
        if photo := self._recall(key):
            return photo
        content = read_file(file)
        with self._memory.holding(len(content) + decoding_bytes(content)):
            if not (photo := self._recall(key)):  # another request may have decoded it meanwhile
                photo = decode_photo(content, file.name, reading)
                with self._lock, contextlib.suppress(ValueError):  # one that is too large to keep
                    self._photos[key] = photo
        return photo

    def _recall(self, key: tuple[Path, str]) -> Photo | None:
        with self._lock:
            return self._photos.get(key)

    def sweep(self, lifetime: float = LIFETIME) -> None:
        """Delete what has expired, and the oldest files while the folder is over its size."""
        files = []
        for partial in self.folder.glob("tmp*"):
            with contextlib.suppress(OSError):
                if partial.stat().st_mtime < time.time() - STALLED:
                    partial.unlink()
        for path in (*self.folder.glob("*/*"), *filter(Path.is_file, self.folder.glob("tmp*"))):
            with contextlib.suppress(OSError):
                files.append((path.stat(), path))
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total += status.st_size
            if total > self._most_bytes or status.st_mtime < time.time() - lifetime:
                with self._lock:
                    for key in [key for key in self._photos if key[0] == path]:
                        self._photos.pop(key, None)
                with contextlib.suppress(OSError):
                    path.unlink()
                    path.parent.rmdir()  # never the folder itself, which holds its lock
