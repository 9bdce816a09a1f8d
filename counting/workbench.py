"""One count in progress: what a method may ask for."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from counting.backbones import find_backbone
from counting.errors import InputError, ModelError
from counting.images import Photo
from counting.progress import Progress, no_progress
from counting.request import Request
from counting.result import Result
from counting.tiles import Tile, as_tensor, cut
from counting.weights import Network, load_network, locate_weights

if TYPE_CHECKING:
    from counting.runtime import Runtime

BATCH_CELLS = {"cpu": 1100, "mps": 8000, "cuda": 60_000}  # encoded in one call


@dataclass
class Workbench:
    """What a method may use during one count."""

    runtime: "Runtime"
    progress: Progress = no_progress
    _loading_seconds: float = 0  # left out of a result's time, so that backbones compare fairly
    _pictures: dict[str, Tensor] = field(default_factory=dict)

    @property
    def device(self) -> torch.device:
        return self.runtime.device

    def run(self, photo: Photo, request: Request) -> Result:
        began = time.perf_counter()
        try:
            with torch.inference_mode():
                result = import_module(f"counting.methods.{request.method}").count(
                    photo, request, self
                )
        except (torch.OutOfMemoryError, MemoryError) as error:
            raise ModelError(
                "Ran out of memory. Try a smaller backbone, a lower k or a smaller photo."
            ) from error
        if not np.isfinite(result.raw_density).all():
            raise ModelError("The model's numbers overflowed on this photo. Try another backbone.")
        if request.region is not None:
            result = result.masked(request.region)
        seconds = time.perf_counter() - began - self._loading_seconds
        return replace(result, notes=photo.notes + result.notes, seconds=seconds)

    def network(
        self, build: Callable[..., Network], method: str, weights: str | None, backbone: str | None
    ) -> Network:
        """A method's trained network, which must suit `backbone` if one was asked for."""
        path: Path = locate_weights(weights, method)
        key = method, path, path.stat().st_mtime_ns
        network = self.runtime.model(key, lambda: load_network(build, method, path).to(self.device))
        if backbone not in (None, network.backbone):
            raise InputError(f"These weights were trained on {network.backbone}, not {backbone}.")
        return network

    def pixels(self, photo: Photo, tiles: Sequence[Tile]) -> Tensor:
        """Tiles of one size as (B, 3, H, W) uint8."""
        if photo.key not in self._pictures:
            self._pictures[photo.key] = as_tensor(photo.pixels).to(
                self.device if self.device.type == "cuda" else "cpu"
            )
        return torch.cat([cut(self._pictures[photo.key], tile) for tile in tiles])

    def thumbnail(self, photo: Photo, tile: Tile) -> Tensor:
        """A small tile as (3, H, W) uint8, cached because reducing a large photo is slow."""
        pixels = self.runtime.recall((photo.key, tile))
        if pixels is None:
            pixels = self.pixels(photo, [tile])[0].to(self.device)
            self.remember((photo.key, tile), pixels)
        return pixels

    def features(
        self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool = False
    ) -> Iterator[Tensor]:
        """Each tile's (rows, columns, channels) features in turn, from the cache or encoded in batches."""
        cells = tiles[0].width * tiles[0].height // find_backbone(backbone).patch ** 2
        batch = max(1, BATCH_CELLS[self.device.type] // cells)
        for start in range(0, len(tiles), batch):
            keys = [(photo.key, backbone, all_taps, tile) for tile in tiles[start : start + batch]]
            found = {key: one for key in keys if (one := self.runtime.recall(key)) is not None}
            if missing := [key for key in keys if key not in found]:
                self.report(start, len(tiles))
                encoded = self.encode(photo, backbone, [key[-1] for key in missing], all_taps)
                for key, features in zip(missing, encoded, strict=True):
                    found[key] = features.clone()
                    self.remember(key, found[key])
            yield from (found[key] for key in keys)

    def report(self, done: int, total: int) -> None:
        part = f": part {done + 1} of {total}" if total > 1 else ""
        self.progress(f"Looking at the photo{part}", done, total)

    def encode(self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool) -> Tensor:
        began = time.perf_counter()
        encoder = self.runtime.encoder(backbone, self.progress)
        self._loading_seconds += time.perf_counter() - began
        pixels = self.pixels(photo, tiles)
        began = time.perf_counter()
        features = encoder(pixels, all_taps)
        if self.device.type == "cpu":  # a GPU returns before it has finished
            work = len(tiles) * find_backbone(backbone).gigaflops(
                features.shape[1] * features.shape[2]
            )
            change = work / (time.perf_counter() - began) - self.runtime.gigaflops_per_second
            self.runtime.gigaflops_per_second += change * work / (work + 1000)
        return features

    def remember(self, key: Hashable, features: Tensor) -> None:
        self.runtime.remember(key, features)
