"""A backbone's timm model, as a graph that accepts any picture size and so compiles once.

Importing timm takes over a second, so only code that must build a model imports this.
"""

import re
from typing import Any

import timm
import torch
from torch import Tensor, nn

from counting.backbones.positions import Positions
from counting.core.backbones import TAPS, find_backbone
from counting.io.downloads import fetch_backbone


def build_model(name: str, pretrained: bool = True) -> Any:
    backbone = find_backbone(name)
    path = fetch_backbone(name) if pretrained else None
    if backbone.depth:
        return timm.create_model(
            backbone.repo.removeprefix("timm/"),
            pretrained=pretrained,
            pretrained_cfg_overlay={"file": path},
            num_classes=0,
            dynamic_img_size=True,
        )
    model = timm.create_model("resnet50", features_only=True, out_indices=(2,))
    if path:
        load_transformers_resnet(model, timm.models.load_state_dict(str(path)))
    return model


def load_transformers_resnet(model: torch.nn.Module, weights: dict[str, torch.Tensor]) -> None:
    """Fill timm's ResNet from weights named as the transformers library names them."""
    renamed = {}
    for key, tensor in weights.items():
        key = key.removeprefix("resnet.").replace("embedder.embedder", "layer.0")
        key = re.sub(r"encoder\.stages\.(\d)\.layers", lambda m: f"layer{int(m[1]) + 1}", key)
        key = re.sub(r"layer\.(\d)\.convolution", lambda m: f"conv{int(m[1]) + 1}", key)
        key = re.sub(r"layer\.(\d)\.normalization", lambda m: f"bn{int(m[1]) + 1}", key)
        key = key.replace("shortcut.convolution", "downsample.0")
        renamed[key.replace("shortcut.normalization", "downsample.1")] = tensor
    model.load_state_dict({key: renamed[key] for key in model.state_dict()})


class BackboneModel(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone = find_backbone(name)
        self.model = build_model(name, pretrained)
        for statistic in ("mean", "std"):
            values = torch.tensor(self.model.pretrained_cfg[statistic]) * 255
            self.register_buffer(statistic, values.view(3, 1, 1), persistent=False)

    def positions(self) -> Positions:
        grid = self.model.patch_embed.grid_size if self.backbone.depth else (1, 1)
        blank = self.mean.new_zeros(1, *grid, self.backbone.width)
        tokens = self.model._pos_embed(blank)[0] if self.backbone.depth else blank[0, 0]
        cells = grid[0] * grid[1]
        return Positions(tokens[:-cells], tokens[-cells:].unflatten(0, grid))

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
                # OpenVINO splits many times quicker than it slices.
                taps.append(self.model.norm(tokens.split([prefix, patches.shape[1]], 1)[1]))
        return tuple(taps)
