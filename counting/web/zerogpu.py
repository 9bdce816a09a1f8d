"""ZeroGPU lends a GPU to a forked worker for one call at a time, from the visitor's quota.

So the worker only encodes what is new, and sends those features back. A count that the features
kept here can answer runs on the CPU and costs no quota.
"""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import gradio as gr
import torch
from torch import Tensor

from counting.backbones import DEFAULT_BACKBONE, find_backbone
from counting.errors import CountingError, ModelError
from counting.hub import fetch
from counting.images import Photo
from counting.methods.countingdino import TILE_CELLS
from counting.progress import Progress, no_progress
from counting.request import Request
from counting.result import Result
from counting.runtime import Runtime
from counting.tiles import Tile
from counting.workbench import Workbench

PLACED_AT_START = (DEFAULT_BACKBONE, "dinov2-large-reg")
MAX_RETURNED_BYTES = 250_000_000
GIGAFLOPS_PER_SECOND = 30_000  # a cautious figure for a slice of an H200


class NeedsGpuError(Exception):
    pass


class CachedBench(Workbench):
    def encode(self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool) -> Tensor:
        raise NeedsGpuError


@dataclass
class WorkerBench(Workbench):
    """Keeps a copy of what it encodes, as arrays, which cross between processes by value."""

    kept: dict[Hashable, Any] = field(default_factory=dict)
    room: int = MAX_RETURNED_BYTES

    def remember(self, key: Hashable, features: Tensor) -> None:
        self.room -= features.nbytes
        if self.room >= 0:
            self.kept[key] = features.cpu().numpy()


def seconds_needed(photo: Photo, request: Request) -> int:
    """What a call declares. It is checked against the visitor's quota, so it is kept short."""
    name = request.backbone or DEFAULT_BACKBONE
    backbone, megapixels = find_backbone(name), math.prod(photo.size) / 1e6
    loading = 0 if name in PLACED_AT_START else 3 + backbone.megabytes / 100
    if request.method == "countingdino":
        working = (
            4**request.k * backbone.gigaflops(TILE_CELLS**2) / GIGAFLOPS_PER_SECOND
            + megapixels / 10
        )
    else:
        working = megapixels * max(1, len(request.classes))
    return min(120, math.ceil(5 + loading + working))


class ZeroGpuRuntime(Runtime):
    def __init__(
        self,
        on_gpu: Callable[..., Any],
        device: str = "cuda",
        placed: Sequence[str] = PLACED_AT_START,
    ) -> None:
        """`on_gpu` is `spaces.GPU`."""
        super().__init__("cpu", feature_bytes=4_000_000_000)
        self.gigaflops_per_second = GIGAFLOPS_PER_SECOND
        worker = Runtime(device)
        for backbone in placed:
            worker.encoder(backbone)

        def count_on_gpu(
            photo: Photo, request: Request
        ) -> tuple[Result | CountingError, dict[Hashable, Any]]:
            bench = WorkerBench(worker)
            try:
                result = bench.run(photo, request)
            except CountingError as error:  # raised here, it would lose its message
                return error, {}
            # The caller has the photos already, and they are slow to pickle.
            unsent = Photo(photo.pixels[:0])
            return replace(
                result, photo=unsent, request=replace(result.request, exemplars=None)
            ), bench.kept

        self._count_on_gpu = on_gpu(duration=seconds_needed)(count_on_gpu)

    def run(self, photo: Photo, request: Request, progress: Progress = no_progress) -> Result:
        try:
            return CachedBench(self).run(photo, request)
        except NeedsGpuError:
            pass
        fetch(*find_backbone(request.backbone or DEFAULT_BACKBONE).source, progress)
        progress("Waiting for a GPU", 0, 0)
        try:
            result, features = self._count_on_gpu(photo, request)
        except gr.Error as error:
            reason = re.sub(r"<[^>]*>", "", error.message)
            raise ModelError(
                f"No GPU could finish this count: {reason} Your work is kept."
            ) from error
        if isinstance(result, CountingError):
            raise result
        for key, values in features.items():
            self.remember(key, torch.from_numpy(values))
        return replace(
            result, photo=photo, request=replace(result.request, exemplars=request.exemplars)
        )
