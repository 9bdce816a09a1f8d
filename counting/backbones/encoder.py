"""Run a backbone as quickly as the device allows: float16 on a GPU, OpenVINO on a CPU."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from counting.backbones.bare_ground import thin
from counting.core.backbones import find_backbone
from counting.core.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """The device of that name, such as "cpu" or "cuda:1", or else the best that there is."""
    counts = {
        "cuda": torch.cuda.is_available() and max(1, torch.cuda.device_count()),
        "mps": torch.backends.mps.is_available(),
        "cpu": 1,
    }
    present = [kind for kind, many in counts.items() if many]
    kind, colon, number = str(name or present[0]).partition(":")
    if kind not in present or (colon and not (number.isdecimal() and int(number) < counts[kind])):
        raise InputError(f"There is no device {name!r} here. Choose one of: {', '.join(present)}.")
    return torch.device(f"{kind}{colon}{number}")


class Encoder:
    """A frozen backbone on one device. Safe to call from several threads."""

    def __init__(self, name: str, device: torch.device, eight_bit: bool = False) -> None:
        """`eight_bit` applies on a CPU, to a backbone whose ranges have been measured."""
        backbone = find_backbone(name)
        self.patch, self.device, self.nbytes = backbone.patch, device, backbone.megabytes * 10**6
        if device.type == "cpu":
            from counting.backbones.openvino_graph import open_graph, ranges_file

            self._run, positions = open_graph(name, eight_bit and ranges_file(name).exists())
        else:
            from counting.backbones.timm_model import BackboneModel

            model = BackboneModel(name).eval().requires_grad_(False)
            positions = model.positions()
            self._run = model.to(device, torch.float16)
        precision = torch.float32 if device.type == "cpu" else torch.float16
        self._positions = lru_cache(maxsize=8)(
            lambda *grid: positions.at(*grid).to(device, precision)
        )

    def __call__(self, pixels: Tensor, all_taps: bool = False, bare_below: float = 0) -> Tensor:
        """(B, 3, H, W) uint8 pixels to (B, rows, columns, channels) float16 features.

        The channels are the last block's, or with `all_taps` every tapped block's in turn.
        With `bare_below`, a transformer skips most of the patches that have less contrast.
        """
        grid = pixels.shape[2] // self.patch, pixels.shape[3] // self.patch
        positions = self._positions(*grid)
        if bare_below:
            each = [self._thinly(one, positions, grid, all_taps, bare_below) for one in pixels]
            return torch.cat(each).unflatten(1, grid)
        return self._tokens(pixels, positions, all_taps).unflatten(1, grid)

    def _tokens(self, pixels: Tensor, positions: Tensor, all_taps: bool) -> Tensor:
        taps = self._run(pixels.to(self.device), positions)
        return torch.cat([tap.half() for tap in (taps if all_taps else taps[-1:])], dim=-1)

    def _thinly(
        self, pixels: Tensor, positions: Tensor, grid: tuple[int, int], all_taps: bool, bare: float
    ) -> Tensor:
        """The kept patches go in as one row, each with its own position."""
        prefix = positions.shape[1] - grid[0] * grid[1]
        kept, stand_ins = thin(pixels, grid, bare, prefix)
        rows, columns = np.unravel_index(kept, grid)
        patches = pixels.unflatten(2, (-1, self.patch)).unflatten(1, (-1, self.patch))
        strip = patches[:, rows, :, columns].permute(1, 2, 0, 3).flatten(2)
        tokens = np.concatenate([np.arange(prefix), prefix + kept])
        features = self._tokens(strip[None], positions[:, tokens], all_taps)
        return features.index_select(1, torch.from_numpy(stand_ins).to(self.device))
