"""The boundary that all model work passes: a photo and options in, a detection out, all picklable."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from counting.backbones.encoder import choose_device
from counting.core.detection import Detection
from counting.core.options import Options
from counting.core.photo import Photo
from counting.core.progress import Preview, Progress, no_progress
from counting.engine.caches import Caches
from counting.engine.context import Detector, ModelContext

# torch keeps its CPU kernels for each shape of window. By default they would grow to gigabytes.
for cache in "LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY":
    os.environ.setdefault(cache, "256")

FEATURE_BYTES = 600_000_000
MPS_TURN = threading.Lock()  # two threads that use Apple's GPU at once can abort the process
Question = tuple[Photo, Options]


class Caller(NamedTuple):
    """What the one who asks for a count would like to hear, and can say about what comes next."""

    progress: Progress = no_progress
    preview: Preview | None = None
    may_change: bool = False  # a person is still drawing, so a newer question may replace this one
    upcoming: Callable[[], Iterable[Question]] = tuple  # for a runtime that saves by grouping them


class Runtime:
    """Runs methods on one device. Threads may share it."""

    groups_questions = False

    def __init__(self, device: str | None = None, feature_bytes: int = FEATURE_BYTES) -> None:
        self.device = choose_device(device)
        self.caches = Caches(self.device, feature_bytes)

    def turn(self) -> AbstractContextManager[Any]:
        """Held by whatever touches the device."""
        return MPS_TURN if self.device.type == "mps" else nullcontext()

    def run(self, detect: Detector, photo: Photo, options: Options, caller: Caller) -> Detection:
        turn = self.turn()

        def progress(stage: str, done: int, total: int) -> None:
            turn.__exit__(None, None, None)  # others may run while this waits for its lane
            try:
                caller.progress(stage, done, total)
            finally:
                turn.__enter__()

        told = caller.progress if isinstance(turn, nullcontext) else progress
        with turn:
            return ModelContext(self.caches, told, caller.preview).run(detect, photo, options)

    def forget_old(self) -> None:
        with self.turn():
            self.caches.forget_old()
