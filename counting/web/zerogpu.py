"""ZeroGPU lends a GPU to a forked worker for one call at a time, from the visitor's quota.

So the worker only encodes what is new, and sends those features back. A count that the features
kept here can answer runs on the CPU and costs no quota.
"""

import contextlib
import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
import torch
from torch import Tensor

from counting.core.backbones import DEFAULT_BACKBONE, find_backbone
from counting.core.detection import Detection
from counting.core.errors import CountingError, ModelError
from counting.core.options import Options
from counting.core.photo import Photo
from counting.core.progress import Preview, Progress, no_progress
from counting.engine.context import Detector, ModelContext
from counting.engine.runtime import Runtime
from counting.engine.tiles import Tile
from counting.io.downloads import fetch
from counting.methods.countingdino import TILE_CELLS

PLACED_AT_START = (DEFAULT_BACKBONE, "dinov2-large-reg")
MAX_RETURNED_BYTES = 250_000_000
GIGAFLOPS_PER_SECOND = 30_000  # a cautious figure for a slice of an H200
Key = tuple[Hashable, ...]


class NeedsGpuError(Exception):
    pass


class CacheOnlyContext(ModelContext):
    def encode(
        self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool, eight_bit: bool
    ) -> Tensor:
        raise NeedsGpuError


@dataclass
class WorkerContext(ModelContext):
    """Keeps a copy of what it encodes, as arrays, which cross between processes by value."""

    kept: dict[Key, Any] = field(default_factory=dict)
    room: int = MAX_RETURNED_BYTES

    def remember(self, key: Key, values: Tensor) -> None:
        super().remember(key, values)  # each class and scale looks at the same windows
        self.room -= values.nbytes
        if self.room >= 0:
            self.kept[key] = values.cpu().numpy()


def seconds_needed(detect: Detector, photo: Photo, options: Options) -> int:
    """What a call declares. It is checked against the visitor's quota, so it is kept short."""
    name = options.backbone
    backbone, megapixels = find_backbone(name), math.prod(photo.size) / 1e6
    loading = 0 if name in PLACED_AT_START else 3 + backbone.megabytes / 100
    if "k" in options.spec.options:
        working = (
            4**options.k * backbone.gigaflops(TILE_CELLS**2) / GIGAFLOPS_PER_SECOND
            + megapixels / 10
        )
    else:
        working = megapixels * max(1, len(options.class_names))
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
        self.caches.gigaflops_per_second = GIGAFLOPS_PER_SECOND
        worker = Runtime(device)
        for backbone in placed:
            worker.caches.encoder(backbone, eight_bit=False)

        def count_on_gpu(
            detect: Detector, photo: Photo, options: Options
        ) -> tuple[Detection | CountingError, dict[Key, Any]]:
            context = WorkerContext(worker.caches)
            try:
                return context.run(detect, photo, options), context.kept
            except CountingError as error:  # raised here, it would lose its message
                return error, {}

        self._count_on_gpu = on_gpu(duration=seconds_needed)(count_on_gpu)

    def run(
        self,
        detect: Detector,
        photo: Photo,
        options: Options,
        progress: Progress = no_progress,
        preview: Preview | None = None,
    ) -> Detection:
        with contextlib.suppress(NeedsGpuError):
            return CacheOnlyContext(self.caches).run(detect, photo, options)
        fetch(*find_backbone(options.backbone).source, progress)
        progress("Waiting for a GPU", 0, 0)
        try:
            detection, kept = self._count_on_gpu(detect, photo, options)
        except gr.Error as error:
            reason = re.sub(r"<[^>]*>", "", error.message)
            raise ModelError(
                f"No GPU could finish this count: {reason} Your work is kept."
            ) from error
        if isinstance(detection, CountingError):
            raise detection
        for key, values in kept.items():
            self.caches.remember(key, torch.from_numpy(values))
        return detection
