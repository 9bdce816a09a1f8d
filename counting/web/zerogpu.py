"""ZeroGPU lends a GPU to a forked worker for one call at a time, from the visitor's quota.

So calls are few: one that a newer question replaces is dropped, one call also answers the questions
that are known to follow, and a count that the features sent back can answer runs here on the CPU.
"""

import contextlib
import math
import re
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
import torch
from cachetools import TTLCache
from torch import Tensor

from counting.core.backbones import DEFAULT_BACKBONE, find_backbone
from counting.core.detection import Detection
from counting.core.errors import CountingError, ModelError
from counting.core.options import Options
from counting.core.photo import Photo
from counting.core.progress import WAITING_FOR_GPU
from counting.engine.caches import KEPT_SECONDS
from counting.engine.context import Detector, ModelContext
from counting.engine.runtime import Caller, Question, Runtime
from counting.engine.tiles import Tile
from counting.io.downloads import fetch_backbone
from counting.methods.dispatch import expected_tiles

PLACED_AT_START = (DEFAULT_BACKBONE, "dinov2-large-reg")
MAX_RETURNED_BYTES = 250_000_000
GIGAFLOPS_PER_SECOND, SECONDS_PER_TILE = 30_000, 0.01  # cautious figures: neither has been measured
START_SECONDS, GROUP_SECONDS, MOST_SECONDS = 5, 40, 120
SETTLE_SECONDS = 1.0  # for a person's next box
Key = tuple[Hashable, ...]
Answers = list[Detection | CountingError]


class NeedsGpuError(Exception):
    pass


class CacheOnlyContext(ModelContext):
    def encode(
        self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool, eight_bit: bool
    ) -> Tensor:
        raise NeedsGpuError


@dataclass
class WorkerContext(ModelContext):
    """Keeps a copy of what it works out, as arrays, which cross between processes by value."""

    kept: dict[Key, Any] = field(default_factory=dict)
    room: int = MAX_RETURNED_BYTES

    def remember(self, key: Key, values: Tensor) -> None:
        super().remember(key, values)  # each class looks at the same windows
        self.room -= values.nbytes
        if self.room >= 0:
            self.kept[key] = values.cpu().numpy()


def seconds_needed(detect: Detector, questions: Sequence[Question]) -> int:
    """What a call declares. It is checked against the visitor's quota, so it is kept short."""
    unplaced = {options.backbone for _, options in questions} - set(PLACED_AT_START)
    seconds = START_SECONDS + sum(3 + find_backbone(name).megabytes / 100 for name in unplaced)
    for photo, options in questions:
        tiles, cells = expected_tiles(photo, options)
        each = (
            SECONDS_PER_TILE
            + find_backbone(options.backbone).gigaflops(cells) / GIGAFLOPS_PER_SECOND
        )
        seconds += tiles * each + math.prod(photo.size) / 2e7
    return min(MOST_SECONDS, math.ceil(seconds))


def _key(photo: Photo, options: Options) -> Key:
    lent = options.exemplars
    return (
        photo.key,
        options.model_dump_json(exclude={"exemplars"}),
        lent and repr((lent.photo.key, lent.classes, lent.negatives)),
    )


class ZeroGpuRuntime(Runtime):
    groups_questions = True

    def __init__(
        self,
        on_gpu: Callable[..., Any],
        device: str = "cuda",
        placed: Sequence[str] = PLACED_AT_START,
    ) -> None:
        """`on_gpu` is `spaces.GPU`."""
        super().__init__("cpu", feature_bytes=4_000_000_000)
        self.caches.gigaflops_per_second = GIGAFLOPS_PER_SECOND
        self._answered: TTLCache[Key, Detection] = TTLCache(200, KEPT_SECONDS)
        self._busy: set[str] = set()  # the photos that a call is looking at
        self._changed = threading.Condition()
        worker = Runtime(device, feature_bytes=8_000_000_000)
        for backbone in placed:
            worker.caches.encoder(backbone, eight_bit=False)

        def count_on_gpu(
            detect: Detector, questions: Sequence[Question]
        ) -> tuple[Answers, dict[Key, Any]]:
            answers: Answers = []
            first = WorkerContext(worker.caches)
            for question in questions:
                try:
                    answers.append(
                        (ModelContext(worker.caches) if answers else first).run(detect, *question)
                    )
                except CountingError as error:  # raised here, it would lose its message
                    answers.append(error)
            return answers, first.kept

        self._count_on_gpu = on_gpu(duration=seconds_needed)(count_on_gpu)

    def run(self, detect: Detector, photo: Photo, options: Options, caller: Caller) -> Detection:
        def without_a_gpu() -> Detection | None:
            with self._changed:
                answered = self._answered.get(_key(photo, options))
            with contextlib.suppress(NeedsGpuError):
                return answered or CacheOnlyContext(self.caches, caller.progress).run(
                    detect, photo, options
                )
            return None

        if detection := without_a_gpu():
            return detection
        fetch_backbone(options.backbone, caller.progress)
        with self._alone_with(photo, caller):
            return without_a_gpu() or self._call(
                detect, self._group(detect, (photo, options), caller)
            )

    @contextlib.contextmanager
    def _alone_with(self, photo: Photo, caller: Caller) -> Iterator[None]:
        """Wait out a person's drawing, and any call whose features may answer this one."""
        settled = time.monotonic() + SETTLE_SECONDS * caller.may_change
        while True:
            caller.progress(WAITING_FOR_GPU, 0, 0)
            with self._changed:
                if photo.key not in self._busy and time.monotonic() >= settled:
                    self._busy.add(photo.key)
                    break
                self._changed.wait(0.05)
        try:
            yield
        finally:
            with self._changed:
                self._busy.remove(photo.key)

    def _group(self, detect: Detector, first: Question, caller: Caller) -> list[Question]:
        group = [first]
        with contextlib.suppress(CountingError):  # the page hears of it when it asks that question
            for question in caller.upcoming():
                if seconds_needed(detect, [*group, question]) > GROUP_SECONDS:
                    break
                fetch_backbone(question[1].backbone, caller.progress)
                group.append(question)
        caller.progress(WAITING_FOR_GPU, 0, 0)
        return group

    def _call(self, detect: Detector, questions: list[Question]) -> Detection:
        try:
            answers, kept = self._count_on_gpu(detect, questions)
        except gr.Error as error:
            reason = re.sub(r"<[^>]*>", "", error.message)
            if reason.isidentifier():  # only the name of the worker's exception
                reason = "it failed. Try again."
            raise ModelError(
                f"No GPU could finish this count: {reason} Your work is kept."
            ) from error
        for key, values in kept.items():
            self.caches.remember(key, torch.from_numpy(values))
        with self._changed:
            for question, answer in zip(questions, answers, strict=True):
                if isinstance(answer, Detection):
                    self._answered[_key(*question)] = answer
        if isinstance(answers[0], CountingError):
            raise answers[0]
        return answers[0]

    def forget_old(self) -> None:
        super().forget_old()
        with self._changed:
            self._answered.expire()
