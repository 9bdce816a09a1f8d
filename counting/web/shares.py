"""Share links. Each is a project file, named by its expiry and the hash of its owner's secret."""

import hashlib
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from counting.document import Document
from counting.errors import CountingError, InputError
from counting.files import write_file
from counting.images import Photo
from counting.project import SUFFIX, encode_pixels, pack_project

DAYS = 30
MAX_SHARE_BYTES = 100_000_000
MAX_TOTAL_BYTES = 5_000_000_000
LINK_ID = re.compile(r"([0-9a-f]{8,10})-([0-9a-f]{32})")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:32]


@dataclass
class Shares:
    folder: Path
    durable: bool  # whether the folder outlives a restart
    most_bytes: int = MAX_TOTAL_BYTES
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def create(self, photo: Photo, document: Document) -> dict[str, str | int]:
        """The link's id and expiry, and the secret that deletes it. The photo loses its metadata."""
        content = pack_project(encode_pixels(photo, lossless=False), document)
        if len(content) > MAX_SHARE_BYTES:
            raise InputError(
                f"This is over the limit of {MAX_SHARE_BYTES // 10**6} MB for a link. Save a project file instead."
            )
        secret, expires = secrets.token_urlsafe(32), int(time.time()) + DAYS * 86_400
        link_id = f"{expires:08x}-{_digest(secret)}"
        with self._lock:
            # A link that was promised is never evicted to make room.
            if (
                sum(path.stat().st_size for path in self.folder.glob(f"*{SUFFIX}")) + len(content)
                > self.most_bytes
            ):
                raise CountingError("The storage for links is full. Save a project file instead.")
            write_file(self.folder / f"{link_id}{SUFFIX}", content)
        return {"id": link_id, "secret": secret, "expires": expires}

    def find(self, link_id: str) -> Path:
        if not (parts := LINK_ID.fullmatch(link_id)):
            raise InputError("This link is incomplete. Ask for it again.")
        if int(parts[1], 16) < time.time():
            raise InputError(f"This link has expired. Links last {DAYS} days.")
        if not (path := self.folder / f"{link_id}{SUFFIX}").is_file():
            cause = "deleted" if self.durable else "deleted, or the server has restarted since"
            raise InputError(f"This link no longer exists. It was {cause}.")
        return path

    def delete(self, link_id: str, secret: str) -> None:
        parts = LINK_ID.fullmatch(link_id)
        if not parts or not secrets.compare_digest(parts[2], _digest(secret)):
            raise InputError("Only the browser that made a link can delete it.")
        with self._lock:
            (self.folder / f"{link_id}{SUFFIX}").unlink(missing_ok=True)

    def sweep(self) -> None:
        with self._lock:
            for path in self.folder.glob(f"*{SUFFIX}"):
                if (parts := LINK_ID.fullmatch(path.stem)) and int(parts[1], 16) < time.time():
                    path.unlink(missing_ok=True)
