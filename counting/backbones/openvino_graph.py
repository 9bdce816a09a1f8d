"""A backbone as an OpenVINO graph for the CPU, converted once and kept beside the Hub's cache."""

import hashlib
import sys
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from safetensors.torch import load_file, save_file
from torch import Tensor

from counting.backbones.positions import Positions
from counting.backbones.quantised import QuantisedLinear, quantise
from counting.io.downloads import fetch_backbone
from counting.io.files import file_stamp

if TYPE_CHECKING:
    from counting.backbones.timm_model import BackboneModel

# OpenVINO reports its own import to Intel unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

Graph = Callable[[Tensor, Tensor], tuple[Tensor, ...]]  # as BackboneModel.forward


def _convert(model: torch.nn.Module, example: tuple[Tensor, ...], shapes: list) -> openvino.Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return openvino.convert_model(model, example_input=example, input=shapes)


def save_graph(model: "BackboneModel", folder: Path) -> None:
    side, positions = 4 * model.backbone.patch, model.positions()
    example = torch.zeros(2, 3, side, side, dtype=torch.uint8), positions.at(4, 4)
    shapes = [(-1, 3, -1, -1), (1, -1, model.backbone.width)]
    openvino.save_model(
        _convert(model, example, shapes), folder / "graph.xml", compress_to_fp16=False
    )
    save_file(
        {name: part.clone() for name, part in positions._asdict().items()},
        folder / "positions.safetensors",
    )


@cache
def _core() -> openvino.Core:
    """Only ever one: each swaps the signal stack, and two that end out of turn leave a freed one."""
    return openvino.Core()


def _compile(graph: openvino.Model | Path) -> openvino.CompiledModel:
    core = _core()
    precision = "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "ENABLE_CPU_PINNING": False,  # or two processes of one thread would share the first core
        "CPU_RUNTIME_CACHE_CAPACITY": 256,  # or kernels for every shape of window would pile up
    }
    return core.compile_model(graph, "CPU", settings)


def _convolves_quicker() -> bool:
    """Without VNNI, OpenVINO's only eight-bit matrix product has half its convolution's speed."""
    layer = QuantisedLinear(torch.nn.Linear(64, 64), torch.tensor([[-1.0], [1.0]]).expand(2, 64))
    graph = _convert(layer, (torch.zeros(1, 64, 64),), [(1, 64, 64)])
    steps = _compile(graph).get_runtime_model().get_ops()
    return any("jit_gemm" in step.rt_info["primitiveType"].astype(str) for step in steps)


def load_graph(folder: Path) -> tuple[Graph, Positions]:
    compiled = _compile(folder / "graph.xml")

    def run(pixels: Tensor, positions: Tensor) -> tuple[Tensor, ...]:
        inputs = pixels.contiguous().numpy(), positions.numpy()
        outputs = compiled.create_infer_request().infer(inputs, share_outputs=True)
        return tuple(torch.from_numpy(output) for output in outputs.values())

    return run, Positions(**load_file(folder / "positions.safetensors"))


def ranges_file(name: str) -> Path:
    """What eight-bit arithmetic needs to know of a backbone. `counting train ranges` writes it."""
    return Path(__file__).with_name(f"{name}.ranges.safetensors")


def _sizes(folder: Path) -> str:
    names = "graph.xml", "graph.bin", "positions.safetensors"
    return str([stamp and stamp[0] for stamp in (file_stamp(folder / name) for name in names)])


def _is_complete(folder: Path) -> bool:
    return (folder / "complete").exists() and (folder / "complete").read_text() == _sizes(folder)


def open_graph(name: str, eight_bit: bool) -> tuple[Graph, Positions]:
    here = Path(__file__).parent
    sources = [here / "timm_model.py", *[here / "quantised.py", ranges_file(name)] * eight_bit]
    origin = f"{fetch_backbone(name).resolve()}{openvino.get_version()}".encode()
    digest = hashlib.sha256(b"".join([origin, *(path.read_bytes() for path in sources)]))
    folder = cached_assets_path("counting", name, digest.hexdigest()[:16])
    if not _is_complete(folder):
        with FileLock(folder / "lock"):
            if not _is_complete(folder):
                from counting.backbones.timm_model import BackboneModel

                model = BackboneModel(name).eval().requires_grad_(False)
                if eight_bit:
                    quantise(model, load_file(ranges_file(name)), _convolves_quicker())
                save_graph(model, folder)
                (folder / "complete").write_text(_sizes(folder))
    return load_graph(folder)
