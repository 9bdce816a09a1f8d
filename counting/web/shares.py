"""Share links. Each is a project file, named by its expiry and the hash of its owner's secret."""

import hashlib
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from counting.core.errors import CountingError, InputError
from counting.io.contents import JobContents
from counting.io.files import write_file
from counting.io.images import encode_pixels
from counting.io.project import SUFFIX, pack_project

DAYS = 30
MAX_SHARE_BYTES = 100_000_000
MAX_TOTAL_BYTES = 5_000_000_000
TOO_LARGE = f"This is over the limit of {MAX_SHARE_BYTES // 10**6} MB for a link. Save a project file instead."
LINKS_EACH, VISITOR_SHARE = 100, 20  # one visitor may fill a twentieth of the storage
FULL = "The storage for links is full. Save a project file instead."
LINK_ID = re.compile(r"([0-9a-f]{8,10})-([0-9a-f]{32})")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:32]


def _without_metadata(job: JobContents) -> JobContents:
    """Each photo as a plain copy of what is shown, which tells nothing of where it was taken."""
    entries, files, room = [], {}, MAX_SHARE_BYTES
    for entry in job.record.photos:
        if entry.size:
            files[entry.id] = encode_pixels(job.photo(entry), lossless=False)
            if (room := room - len(files[entry.id])) < 0:
                raise InputError(TOO_LARGE)
            plain = entry.flattened()
            entries.append(
                plain.changed(file=entry.id, facts=plain.facts.changed(map_position=None))
            )
    if not entries:
        raise InputError("None of these photos can be read, so there is nothing to share.")
    return JobContents(job.record.changed(photos=entries), files)


@dataclass
class Shares:
    folder: Path
    durable: bool  # whether the folder outlives a restart
    most_bytes: int = MAX_TOTAL_BYTES
    _makers: dict[str, str | None] = field(
        default_factory=dict
    )  # in memory only: they are addresses
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def create(self, job: JobContents, visitor: str | None = None) -> dict[str, str | int]:
        """The link's id and expiry, and the secret that deletes it."""
        content = pack_project(_without_metadata(job))
        if len(content) > MAX_SHARE_BYTES:
            raise InputError(TOO_LARGE)
        secret, expires = secrets.token_urlsafe(32), int(time.time()) + DAYS * 86_400
        link_id = f"{expires:08x}-{_digest(secret)}"
        with self._lock:
            # A link that was promised is never evicted to make room.
            sizes = {path.stem: path.stat().st_size for path in self.folder.glob(f"*{SUFFIX}")}
            self._makers = {link: maker for link, maker in self._makers.items() if link in sizes}
            theirs = [
                sizes[link] for link, maker in self._makers.items() if visitor and maker == visitor
            ]
            if len(theirs) >= LINKS_EACH or (
                theirs and sum(theirs) + len(content) > self.most_bytes / VISITOR_SHARE
            ):
                raise CountingError(
                    f"A visitor may have {LINKS_EACH} links, "
                    f"of {self.most_bytes / VISITOR_SHARE / 1e6:g} MB in all. "
                    "Delete one, or save a project file instead."
                )
            if sum(sizes.values()) + len(content) > self.most_bytes:
                raise CountingError(FULL)
            try:
                write_file(self.folder / f"{link_id}{SUFFIX}", content)
            except InputError as error:  # which names the server's folder
                raise CountingError(FULL) from error
            self._makers[link_id] = visitor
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
            for partial in self.folder.glob(".*.part"):  # of a server that ended while it wrote
                partial.unlink(missing_ok=True)
            for path in self.folder.glob(f"*{SUFFIX}"):
                if (parts := LINK_ID.fullmatch(path.stem)) and int(parts[1], 16) < time.time():
                    path.unlink(missing_ok=True)
