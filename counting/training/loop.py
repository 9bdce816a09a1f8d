"""The one training loop. Each step is seeded by its number, so a resumed run repeats exactly."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

from counting.core.errors import InputError
from counting.engine.weights import save_network

BATCH = 8
WARM_UP, COOL_DOWN = 0.03, 0.7  # shares of the run


@dataclass(frozen=True)
class Training:
    method: str
    network: Any
    optimiser: torch.optim.Optimizer
    loss: Callable[[int, np.random.Generator], Tensor]  # of the batch for a step
    steps: int
    settings: dict[str, Any]  # a checkpoint of a run with other settings is never overwritten
    inputs: str  # a digest of the data and the first weights: when it changes, the run starts again
    seed: int
    checkpoint_every: int
    validate: Callable[[], float] | None = None  # with it, the checkpoint of lowest error is kept


def _save_checkpoint(training: Training, path: Path, step: int, best: float) -> None:
    tensors = {f"network/{name}": value for name, value in training.network.state_dict().items()}
    plain: dict[str, Any] = {}
    for index, state in training.optimiser.state_dict()["state"].items():
        for name, value in state.items():
            (tensors if torch.is_tensor(value) else plain)[f"{index}/{name}"] = value
    progress = {
        "step": step,
        "best": best,
        "plain": plain,
        "settings": training.settings,
        "inputs": training.inputs,
    }
    tensors = {name: value.contiguous() for name, value in tensors.items()}
    save_file(tensors, path.with_suffix(".part"), {"progress": json.dumps(progress)})
    path.with_suffix(".part").replace(path)


def _resume(training: Training, path: Path) -> tuple[int, float]:
    with safe_open(path, "pt") as file:
        progress = json.loads(file.metadata()["progress"])
        values = {name: file.get_tensor(name).clone() for name in file.keys()} | progress["plain"]  # noqa: SIM118
    if {
        name: one for name, one in progress["settings"].items() if one != "None"
    } != training.settings:
        raise InputError(
            f"{path.parent} holds a run with other settings ({progress['settings']}). Use another --out."
        )
    if progress.get("inputs") != training.inputs:
        tqdm.write(
            "The data or the first weights have changed, so training starts again.", sys.stderr
        )
        return 0, float("inf")
    groups: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        group, name = key.split("/", 1)
        groups.setdefault(group, {})[name] = value
    training.network.load_state_dict(groups.pop("network"))
    state = {int(index): group for index, group in groups.items()}
    training.optimiser.load_state_dict(training.optimiser.state_dict() | {"state": state})
    return progress["step"], progress["best"]


def fit(training: Training, folder: Path) -> Path:
    """Train, or carry on from the checkpoint in `folder`, and return the weights file."""
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, weights = folder / "checkpoint.safetensors", folder / "weights.safetensors"
    network, optimiser, steps = training.network, training.optimiser, training.steps
    done, best = _resume(training, checkpoint) if checkpoint.exists() else (0, float("inf"))
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    losses = []
    with tqdm(desc="Training", initial=done, total=steps, mininterval=2) as bar:
        for step in range(done + 1, steps + 1):
            rng = np.random.default_rng([training.seed, step])
            torch.manual_seed(rng.integers(2**31))
            share = min(1, step / steps / WARM_UP, (steps + 1 - step) / steps / COOL_DOWN)
            for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
                group["lr"] = peak * share
            network.train()
            loss = training.loss(step - 1, rng)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            losses.append(loss.item())
            bar.set_postfix(loss=f"{np.mean(losses[-100:]):.4f}", refresh=False)
            bar.update()
            if step % training.checkpoint_every == 0 or step == steps:
                network.eval()
                error = training.validate() if training.validate else -step
                if error < best:
                    best = error
                    save_network(network, training.method, weights, step)
                _save_checkpoint(training, checkpoint, step, best)
    if not weights.exists():
        save_network(network, training.method, weights, steps)
    return weights
