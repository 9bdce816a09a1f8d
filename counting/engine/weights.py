"""Trained networks as safetensors files that carry their own configuration."""

import json
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from counting.core.errors import InputError
from counting.io.files import write_file

FORMAT_VERSION = 4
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
