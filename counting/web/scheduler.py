"""Share the model between visitors: quick counts never wait behind slow ones."""

import contextvars
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from counting.core.backbones import BACKBONES, DEFAULT_BACKBONE
from counting.core.errors import CountingError
from counting.core.options import Settings
from counting.core.progress import LOOKING, Progress

QUICK_SLOTS, SLOW_SLOTS = 3, 1
MAX_SLOW_TASKS = 6  # running or waiting
QUICK_SECONDS = 2.0  # a count that has run this long moves to the slow lane
REPORT_EVERY = 0.25


class CancelledError(Exception):
    pass


@dataclass
class Task:
    cancelled: bool = False
    status: dict[str, Any] = field(
        default_factory=lambda: {"stage": "Counting", "done": 0, "total": 0}
    )
    answer: Future[Any] = field(default_factory=Future)


class Scheduler:
    def __init__(self) -> None:
        self._quick = threading.Semaphore(QUICK_SLOTS)
        self._slow = threading.Semaphore(SLOW_SLOTS)
        self._slow_tasks = threading.Semaphore(MAX_SLOW_TASKS)

    def follow(
        self, task: Task, work: Callable[[Progress], Any], slow: bool
    ) -> Iterator[dict[str, Any]]:
        """Do `work` in a thread, yielding its status until `task.answer` is set.

        Closing the iterator, as Gradio does when a visitor leaves, cancels the work.
        """
        # ZeroGPU finds the visitor, and so the quota, in context variables.
        threading.Thread(
            target=contextvars.copy_context().run, args=(self._run, task, work, slow), daemon=True
        ).start()
        try:
            while not wait([task.answer], REPORT_EVERY).done:
                yield task.status
        finally:
            task.cancelled |= not task.answer.done()

    def _run(self, task: Task, work: Callable[[Progress], Any], slow: bool) -> None:
        held: list[threading.Semaphore] = []

        def release() -> None:
            while held:
                held.pop().release()

        def enter(lane: threading.Semaphore) -> None:
            release()
            if lane is self._slow:
                if not self._slow_tasks.acquire(blocking=False):
                    raise CountingError(
                        "The server is busy with slow counts. Try again soon, or choose a quicker setting."
                    )
                held.append(self._slow_tasks)
            while not lane.acquire(timeout=REPORT_EVERY):
                report("Waiting for other counts to finish", 0, 0)
            held.append(lane)

        def report(stage: str, done: int, total: int) -> None:
            if task.cancelled:
                raise CancelledError
            task.status = {"stage": stage, "done": done, "total": total}

        def progress(stage: str, done: int, total: int) -> None:
            # Only a count with most of its work ahead is moved; one that was merely crowded finishes.
            mostly_ahead = stage.startswith(LOOKING) and done and total - done > max(done, 8)
            if self._quick in held and mostly_ahead and time.monotonic() - began > QUICK_SECONDS:
                enter(self._slow)
            report(stage, done, total)

        try:
            enter(self._slow if slow else self._quick)
            began = time.monotonic()
            report("Counting", 0, 0)
            task.answer.set_result(work(progress))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # or it keeps the count's tensors alive
            task.answer.set_exception(error)
        finally:
            release()


def is_slow(settings: Settings) -> bool:
    """Settings that are slow on any photo. Large photos are found out as they run."""
    used = settings.used()
    width = BACKBONES[used.get("backbone", DEFAULT_BACKBONE)].width
    return used.get("k", 0) >= 2 or width > BACKBONES[DEFAULT_BACKBONE].width
