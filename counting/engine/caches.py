"""The most recently used models, features and maps on one device. Threads may share them."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import torch
from cachetools import LRUCache, TTLCache
from torch import Tensor

from counting.backbones.encoder import Encoder
from counting.core.progress import Progress, no_progress
from counting.io.downloads import fetch_backbone

MODEL_BYTES = 3_000_000_000
MAP_BYTES = 200_000_000  # a twentieth of their features' size, so they serve far larger photos
KEPT_SECONDS = 3500  # features tell what a photo shows, so they go before its upload does
TYPICAL_GIGAFLOPS = {"cpu": 300, "mps": 2000, "cuda": 30_000}  # a second, until it is measured


class Caches:
    def __init__(self, device: torch.device, feature_bytes: int) -> None:
        self.device = device
        self.gigaflops_per_second: float = TYPICAL_GIGAFLOPS[device.type]
        self._models: LRUCache[Hashable, Any] = LRUCache(
            MODEL_BYTES, lambda model: getattr(model, "nbytes", 10**8)
        )
        self._tensors: dict[Hashable, TTLCache[Hashable, Tensor]] = {
            kind: TTLCache(size, KEPT_SECONDS, getsizeof=lambda values: values.nbytes)
            for kind, size in (("features", feature_bytes), ("maps", MAP_BYTES))
        }
        self._lock = threading.Lock()
        self._loading: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def encoder(self, backbone: str, eight_bit: bool, progress: Progress = no_progress) -> Encoder:
        eight_bit &= self.device.type == "cpu"

        def load() -> Encoder:
            fetch_backbone(backbone, progress)
            progress(f"Loading {backbone}", 0, 0)
            return Encoder(backbone, self.device, eight_bit)

        return self.model((backbone, eight_bit), load)

    def model(self, key: Hashable, load: Callable[[], Any]) -> Any:
        with self._loading[key]:
            with self._lock:
                model = self._models.get(key)
            if model is None:
                model = load()
                with self._lock:
                    self._models[key] = model
        return model

    def recall(self, key: tuple[Hashable, ...]) -> Tensor | None:
        """A key starts with its kind: "features" or "maps"."""
        with self._lock:
            return self._tensors[key[0]].get(key)

    def remember(self, key: tuple[Hashable, ...], values: Tensor) -> None:
        with self._lock:
            if values.nbytes <= (cache := self._tensors[key[0]]).maxsize:
                cache[key] = values

    def forget_old(self) -> None:
        with self._lock:
            for cache in self._tensors.values():
                cache.expire()

    def note_speed(self, gigaflops: float, seconds: float) -> None:
        change = gigaflops / seconds - self.gigaflops_per_second
        self.gigaflops_per_second += change * gigaflops / (gigaflops + 1000)
