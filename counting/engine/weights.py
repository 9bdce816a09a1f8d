"""Trained networks as safetensors files that carry their own configuration."""

import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from counting.core.errors import InputError, ModelError, NotOnHubError
from counting.core.options import Options
from counting.core.resources import PACKAGE
from counting.io.downloads import fetch
from counting.io.files import write_file

FORMAT_VERSION = 2
FILE_NAME = "weights.safetensors"
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
Network = TypeVar("Network", bound=nn.Module)


def save_network(network: Any, method: str, path: Path, steps: int) -> None:
    description = {
        "version": FORMAT_VERSION,
        "method": method,
        "steps": steps,
        "config": network.config,
    }
    tensors = {
        name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()
    }
    write_file(path, save(tensors, {"counting": json.dumps(description)}))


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


def load_network(build: type[Network], method: str, path: Path) -> Network:
    """`build` takes the file's configuration, and its `from_version_1` converts an older one."""
    foreign = f"{path} is not a weights file written by `counting train`."
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["counting"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        version, config = int(description["version"]), description["config"]
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(foreign) from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer Counting. Upgrade to use it.")
    if description["method"] != method:
        raise InputError(f"{path} holds weights for {description['method']}, not {method}.")
    if not description["steps"]:
        raise InputError(f"{path} holds untrained weights. Train them for at least one step.")
    try:
        if version == 1:
            config, tensors = build.from_version_1(config, tensors)  # type: ignore[attr-defined]
        network = build(**config)
        network.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError) as error:
        raise InputError(foreign) from error
    return network.eval()
