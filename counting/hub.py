"""Fetch weights from the Hugging Face Hub and build the timm model of a backbone."""

import re
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from counting.backbones import find_backbone
from counting.errors import ModelError


def cached_file(repo: str, filename: str) -> Path | None:
    path = try_to_load_from_cache(repo, filename)
    return Path(path) if isinstance(path, str) else None


def fetch(repo: str, filename: str) -> Path:
    """A Hub file's local path. A cached file is used without asking the network."""
    try:
        return cached_file(repo, filename) or Path(hf_hub_download(repo, filename))
    except Exception as error:
        raise ModelError(
            f"Could not download {repo} ({type(error).__name__}). Check the connection to "
            f"huggingface.co, or fetch it with `hf download {repo}`, or choose another model."
        ) from error


def weights_source(name: str) -> tuple[str, str]:
    """The Hub repository and file that hold a backbone's weights."""
    backbone = find_backbone(name)
    return backbone.repo, "model.safetensors" if backbone.depth else "pytorch_model.bin"


def build_model(name: str, pretrained: bool = True) -> Any:
    backbone = find_backbone(name)
    path = fetch(*weights_source(name)) if pretrained else None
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
        load_transformers_resnet(model, torch.load(path, map_location="cpu", weights_only=True))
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
