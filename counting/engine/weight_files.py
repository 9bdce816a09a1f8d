"""Find a trained network's file, and tell it from others. This needs no torch."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from counting.core.errors import InputError, ModelError, NotOnHubError
from counting.core.options import Options
from counting.core.resources import PACKAGE
from counting.io.downloads import fetch

FILE_NAME = "weights.safetensors"
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def locate_weights(source: str | None, method: str) -> Path:
    """The file that `source` names: a path, a Hub repository, or None for the shipped weights."""
    if source is None:
        return PACKAGE / "methods" / method / FILE_NAME
    path = Path(source)
    file = path / FILE_NAME if path.is_dir() else path
    if file.is_file():
        return file
    missing = f"There are no weights at {source}"
    if path.suffix == ".safetensors" or path.is_dir() or not REPOSITORY.fullmatch(source):
        raise InputError(f"{missing}. Give a file or folder, or a Hub repository as USER/NAME.")
    try:
        return fetch(source, FILE_NAME)
    except ModelError as error:
        if isinstance(error, NotOnHubError) or path.parent.is_dir():  # then it is surely a slip
            raise InputError(f"{missing}, on this disk or on the Hub. Check the name.") from error
        raise ModelError(f"{missing} on this disk. As a Hub repository: {error}") from error


@lru_cache(maxsize=32)
def _digest(path: Path, *stamp: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def weights_digest(path: Path) -> str:
    """The SHA-256 of the file, which is read again only when it changes."""
    status = path.stat()
    return _digest(path.resolve(), status.st_size, status.st_mtime_ns)


def digest_for(options: Options) -> str | None:
    """Of the weights that these options would count with."""
    trained = options.spec.is_trained
    return weights_digest(locate_weights(options.weights, options.method)) if trained else None
