"""A backbone as an OpenVINO graph for the CPU, converted once and kept beside the Hub's cache."""

import hashlib
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from safetensors.torch import load_file, save_file
from torch import Tensor

from counting.backbones import find_backbone
from counting.hub import fetch
from counting.positions import Positions

if TYPE_CHECKING:
    from counting.trunk import Trunk

# OpenVINO reports its own import to Intel unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

Graph = Callable[[Tensor, Tensor], tuple[Tensor, ...]]  # as Trunk.forward


def save_graph(trunk: "Trunk", folder: Path) -> None:
    side, positions = 4 * trunk.backbone.patch, trunk.positions()
    example = torch.zeros(2, 3, side, side, dtype=torch.uint8), positions.at(4, 4)
    shapes = [(-1, 3, -1, -1), (1, -1, trunk.backbone.width)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = openvino.convert_model(trunk, example_input=example, input=shapes)
    openvino.save_model(graph, folder / "graph.xml", compress_to_fp16=False)
    save_file(
        {name: part.clone() for name, part in positions._asdict().items()},
        folder / "positions.safetensors",
    )


def load_graph(folder: Path) -> tuple[Graph, Positions]:
    core = openvino.Core()
    precision = "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
    compiled = core.compile_model(
        folder / "graph.xml", "CPU", {"INFERENCE_PRECISION_HINT": precision}
    )

    def run(pixels: Tensor, positions: Tensor) -> tuple[Tensor, ...]:
        inputs = pixels.contiguous().numpy(), positions.numpy()
        outputs = compiled.create_infer_request().infer(inputs, share_outputs=True)
        return tuple(torch.from_numpy(output) for output in outputs.values())

    return run, Positions(**load_file(folder / "positions.safetensors"))


def compiled_backbone(name: str) -> tuple[Graph, Positions]:
    source = Path(__file__).with_name("trunk.py").read_text("utf-8")
    origin = f"{fetch(*find_backbone(name).source).resolve()}{openvino.get_version()}{source}"
    folder = cached_assets_path("counting", name, hashlib.sha256(origin.encode()).hexdigest()[:16])
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            from counting.trunk import Trunk

            save_graph(Trunk(name).eval().requires_grad_(False), folder)
            (folder / "complete").touch()
    return load_graph(folder)
