"""Read and write whole files, with failures as messages."""

import hashlib
import os
import secrets
from pathlib import Path

from counting.core.errors import InputError
from counting.core.limits import MAX_FILE_BYTES

MAX_NAME_BYTES = 255
ESCAPED_BYTES = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{as_text(path.name)} is over the limit of {MAX_FILE_BYTES // 10**6} MB."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {as_text(str(path))}: {error.strerror}.") from error


def write_file(path: Path, content: bytes) -> None:
    """Write all of it or nothing."""
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {as_text(str(path))}: {error.strerror}.") from error


def as_text(name: str) -> str:
    """A file's name fit to print. Bytes that are not UTF-8 are taken to be Latin-1."""
    return name.translate(ESCAPED_BYTES)


def with_ending(name: str, ending: str) -> str:
    """`name.ending`, with the name cut and a digest of it added if that is too long for a disk."""
    whole = f"{name}.{ending}"
    folder, slash, last = whole.rpartition("/")
    if len(os.fsencode(last)) <= MAX_NAME_BYTES:
        return whole
    start = last.encode()[: MAX_NAME_BYTES - 40].decode(errors="ignore")
    return f"{folder}{slash}{start}-{hashlib.sha256(last.encode()).hexdigest()[:12]}.{ending}"


def file_stamp(path: str | Path) -> list[int] | None:
    """What changes when a file does; None if it has gone."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]
