"""Trained networks as safetensors files that carry their own configuration."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from counting.errors import InputError
from counting.hub import fetch

FORMAT_VERSION = 1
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
    save_file(tensors, path.with_suffix(".part"), {"counting": json.dumps(description)})
    path.with_suffix(".part").replace(path)


def locate_weights(source: str | None, method: str) -> Path:
    """The file that `source` names: a path, a Hub repository, or None for the shipped weights."""
    if source is None:
        return Path(__file__).parent / "methods" / method / "weights.safetensors"
    path = Path(source)
    path = path / "weights.safetensors" if path.is_dir() else path
    if path.is_file():
        return path
    if path.suffix == ".safetensors" or source.count("/") != 1:
        raise InputError(
            f"There are no weights at {source}. Give a file, or a Hub repository as USER/NAME."
        )
    return fetch(source, "weights.safetensors")


def load_network(build: Callable[..., Network], method: str, path: Path) -> Network:
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["counting"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a weights file written by `counting train`.") from error
    if description["version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer Counting. Upgrade to use it.")
    if description["method"] != method:
        raise InputError(f"{path} holds weights for {description['method']}, not {method}.")
    if not description["steps"]:
        raise InputError(f"{path} holds untrained weights. Train them for at least one step.")
    network = build(**description["config"])
    network.load_state_dict(tensors)
    return network.eval()
