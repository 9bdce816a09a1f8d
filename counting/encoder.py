"""Run a backbone as quickly as the device allows: float16 on a GPU, OpenVINO on a CPU."""

import sys
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from counting.backbones import find_backbone
from counting.hub import build_model

TAPS = 4  # evenly spaced blocks whose output is kept; the last is the model's own output


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class Trunk(nn.Module):
    """A timm model as a graph that accepts any picture size, so that it compiles once."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone = find_backbone(name)
        self.model = build_model(name, pretrained)
        for statistic in ("mean", "std"):
            values = torch.tensor(self.model.pretrained_cfg[statistic]) * 255
            self.register_buffer(statistic, values.view(3, 1, 1), persistent=False)

    def positions(self, rows: int, columns: int) -> Tensor:
        """The class and register tokens, then a grid's position embeddings: (1, tokens, width)."""
        blank = self.mean.new_zeros(1, rows, columns, self.backbone.width)
        return self.model._pos_embed(blank) if self.backbone.depth else blank.flatten(1, 2)

    def forward(self, pixels: Tensor, positions: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) pixels in 0-255 to the tapped blocks' (B, cells, width) features."""
        pixels = (pixels.to(self.mean.dtype) - self.mean) / self.std
        if not self.backbone.depth:
            return (self.model(pixels)[0].flatten(2).transpose(1, 2) + positions,)
        prefix = self.model.num_prefix_tokens
        patches = self.model.patch_embed.proj(pixels).flatten(2).transpose(1, 2)
        tokens = self.model.norm_pre(nn.functional.pad(patches, (0, 0, prefix, 0)) + positions)
        taps = []
        for number, block in enumerate(self.model.blocks, 1):
            tokens = block(tokens)
            if number % (self.backbone.depth // TAPS) == 0:
                taps.append(self.model.norm(tokens)[:, prefix:])
        return tuple(taps)


def compile_for_cpu(trunk: Trunk) -> Callable[[Tensor, Tensor], tuple[Tensor, ...]]:
    # OpenVINO reports its own import to Intel unless this module is missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    side = 4 * trunk.backbone.patch
    example = torch.zeros(2, 3, side, side, dtype=torch.uint8), trunk.positions(4, 4)
    shapes = [(-1, 3, -1, -1), (1, -1, trunk.backbone.width)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = openvino.convert_model(trunk, example_input=example, input=shapes)
    core = openvino.Core()
    precision = "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
    compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": precision})

    def run(pixels: Tensor, positions: Tensor) -> tuple[Tensor, ...]:
        inputs = pixels.contiguous().numpy(), positions.numpy()
        outputs = compiled.create_infer_request().infer(inputs, share_outputs=True)
        return tuple(torch.from_numpy(output) for output in outputs.values())

    return run


class Encoder:
    """A frozen backbone on one device. Safe to call from several threads."""

    def __init__(self, name: str, device: torch.device, pretrained: bool = True) -> None:
        trunk = Trunk(name, pretrained).eval().requires_grad_(False)
        self.patch = trunk.backbone.patch
        self.device = device
        self.nbytes = sum(weight.nbytes for weight in trunk.parameters())
        self._run: Any
        if device.type == "cpu":
            self._run = compile_for_cpu(trunk)
        else:
            self._run = trunk.to(device, torch.float16)
        self._positions = lru_cache(maxsize=8)(trunk.positions)

    def __call__(self, pixels: Tensor, all_taps: bool = False) -> Tensor:
        """(B, 3, H, W) uint8 pixels to (B, rows, columns, channels) float16 features.

        The channels are the last block's, or with `all_taps` every tapped block's in turn.
        """
        grid = pixels.shape[2] // self.patch, pixels.shape[3] // self.patch
        taps = self._run(pixels.to(self.device), self._positions(*grid))
        kept = [tap.half() for tap in (taps if all_taps else taps[-1:])]
        return torch.cat(kept, dim=-1).unflatten(1, grid)
