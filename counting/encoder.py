"""Run a backbone as quickly as the device allows: float16 on a GPU, OpenVINO on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor

from counting.backbones import find_backbone


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class Encoder:
    """A frozen backbone on one device. Safe to call from several threads."""

    def __init__(self, name: str, device: torch.device) -> None:
        backbone = find_backbone(name)
        self.patch, self.device, self.nbytes = backbone.patch, device, backbone.megabytes * 10**6
        if device.type == "cpu":
            from counting.compiled import compiled_backbone

            self._run, positions = compiled_backbone(name)
        else:
            from counting.trunk import Trunk

            trunk = Trunk(name).eval().requires_grad_(False)
            positions = trunk.positions()
            self._run = trunk.to(device, torch.float16)
        precision = torch.float32 if device.type == "cpu" else torch.float16
        self._positions = lru_cache(maxsize=8)(
            lambda *grid: positions.at(*grid).to(device, precision)
        )

    def __call__(self, pixels: Tensor, all_taps: bool = False) -> Tensor:
        """(B, 3, H, W) uint8 pixels to (B, rows, columns, channels) float16 features.

        The channels are the last block's, or with `all_taps` every tapped block's in turn.
        """
        grid = pixels.shape[2] // self.patch, pixels.shape[3] // self.patch
        taps = self._run(pixels.to(self.device), self._positions(*grid))
        kept = [tap.half() for tap in (taps if all_taps else taps[-1:])]
        return torch.cat(kept, dim=-1).unflatten(1, grid)
