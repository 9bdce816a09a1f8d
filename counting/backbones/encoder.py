"""Run a backbone as quickly as the device allows: float16 on a GPU, OpenVINO on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor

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

    def __call__(self, pixels: Tensor, all_taps: bool = False) -> Tensor:
        """(B, 3, H, W) uint8 pixels to (B, rows, columns, channels) float16 features.

        The channels are the last block's, or with `all_taps` every tapped block's in turn.
        """
        grid = pixels.shape[2] // self.patch, pixels.shape[3] // self.patch
        taps = self._run(pixels.to(self.device), self._positions(*grid))
        kept = [tap.half() for tap in (taps if all_taps else taps[-1:])]
        return torch.cat(kept, dim=-1).unflatten(1, grid)
