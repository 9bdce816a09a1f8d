"""The boundary that all model work passes: a photo and a request in, a result out, all picklable."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache, TTLCache
from torch import Tensor

from counting.backbones import find_backbone
from counting.encoder import Encoder, best_device
from counting.errors import InputError, ModelError
from counting.hub import cached_file, fetch
from counting.images import Photo
from counting.request import Request
from counting.result import Result
from counting.tiles import Tile, as_tensor, cut
from counting.weights import Network, load_network, locate_weights

MODEL_BYTES = 3_000_000_000
FEATURE_BYTES = 600_000_000
FEATURE_SECONDS = 3500  # features tell what a photo shows, so they go before its upload does
TYPICAL_GIGAFLOPS = {"cpu": 300, "mps": 2000, "cuda": 30_000}  # a second, until it is measured
BATCH_CELLS = {"cpu": 1100, "mps": 8000, "cuda": 60_000}  # encoded in one call

# Told (what is being done, steps done, steps in all). An exception raised in it stops the count.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Runtime:
    """Keeps the most recently used models and features on one device. Threads may share it."""

    def __init__(self, device: str | None = None, feature_bytes: int = FEATURE_BYTES) -> None:
        self.device = torch.device(device) if device else best_device()
        self.gigaflops_per_second: float = TYPICAL_GIGAFLOPS[self.device.type]
        self._models: LRUCache[Hashable, Any] = LRUCache(
            MODEL_BYTES, lambda model: getattr(model, "nbytes", 10**8)
        )
        self._features: TTLCache[Hashable, Tensor] = TTLCache(
            feature_bytes, FEATURE_SECONDS, getsizeof=lambda features: features.nbytes
        )
        self._lock = threading.Lock()
        self._loading: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def run(self, photo: Photo, request: Request, progress: Progress = no_progress) -> Result:
        return Workbench(self, progress).run(photo, request)

    def encoder(self, backbone: str, progress: Progress = no_progress) -> Encoder:
        def load() -> Encoder:
            download_backbone(backbone, progress)
            progress(f"Loading {backbone}", 0, 0)
            return Encoder(backbone, self.device)

        return self.model(backbone, load)

    def model(self, key: Hashable, load: Callable[[], Any]) -> Any:
        with self._loading[key]:
            with self._lock:
                model = self._models.get(key)
            if model is None:
                model = load()
                with self._lock:
                    self._models[key] = model
        return model

    def recall(self, key: Hashable) -> Tensor | None:
        with self._lock:
            return self._features.get(key)

    def forget_old(self) -> None:
        with self._lock:
            self._features.expire()

    def remember(self, key: Hashable, features: Tensor) -> None:
        with self._lock:
            if features.nbytes <= self._features.maxsize:
                self._features[key] = features


def download_backbone(backbone: str, progress: Progress) -> None:
    """Download in another thread, so that a cancelled count need not wait for it."""
    source = find_backbone(backbone).source
    if cached_file(*source):
        return
    errors: list[ModelError] = []

    def download() -> None:
        try:
            fetch(*source)
        except ModelError as error:
            errors.append(error)

    thread, began = threading.Thread(target=download, daemon=True), time.monotonic()
    thread.start()
    while thread.is_alive():
        size = find_backbone(backbone).megabytes
        progress(
            f"Downloading {backbone}, about {size} MB ({time.monotonic() - began:.0f} s)", 0, 0
        )
        thread.join(0.5)
    if errors:
        raise errors[0]


@dataclass
class Workbench:
    """What a method may use during one count."""

    runtime: Runtime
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
        key = path, path.stat().st_mtime_ns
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
            keys = {
                tile: (photo.key, backbone, all_taps, tile) for tile in tiles[start : start + batch]
            }
            found = {tile: self.runtime.recall(key) for tile, key in keys.items()}
            if missing := [tile for tile, features in found.items() if features is None]:
                self.progress("Looking at the photo", start, len(tiles))
                for tile, features in zip(
                    missing, self.encode(photo, backbone, missing, all_taps), strict=True
                ):
                    found[tile] = features.clone()
                    self.remember(keys[tile], found[tile])  # type: ignore[arg-type]
            yield from (found[tile] for tile in tiles[start : start + batch])  # type: ignore[misc]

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
