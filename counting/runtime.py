"""The boundary that all model work passes: a photo and a request in, a result out, all picklable."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import torch
from cachetools import LRUCache, TTLCache
from torch import Tensor

from counting.backbones import find_backbone
from counting.encoder import Encoder, best_device
from counting.hub import fetch
from counting.images import Photo
from counting.progress import Progress, no_progress
from counting.request import Request
from counting.result import Result
from counting.workbench import Workbench

MODEL_BYTES = 3_000_000_000
FEATURE_BYTES = 600_000_000
FEATURE_SECONDS = 3500  # features tell what a photo shows, so they go before its upload does
TYPICAL_GIGAFLOPS = {"cpu": 300, "mps": 2000, "cuda": 30_000}  # a second, until it is measured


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
            fetch(*find_backbone(backbone).source, progress)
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
