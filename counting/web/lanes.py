"""Share the model between visitors: quick counts never wait behind slow ones."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from counting.backbones import BACKBONES
from counting.errors import CountingError
from counting.progress import Progress

QUICK_SLOTS, SLOW_SLOTS = 3, 1
MAX_SLOW_JOBS = 6  # running or waiting
QUICK_SECONDS = 2.0  # a count that has run this long moves to the slow lane
REPORT_EVERY = 0.25


class CancelledError(Exception):
    pass


@dataclass
class Job:
    cancelled: bool = False
    status: dict[str, Any] = field(
        default_factory=lambda: {"stage": "Counting", "done": 0, "total": 0}
    )
    answer: Future[Any] = field(default_factory=Future)


class Lanes:
    def __init__(self) -> None:
        self._quick = threading.Semaphore(QUICK_SLOTS)
        self._slow = threading.Semaphore(SLOW_SLOTS)
        self._slow_jobs = threading.Semaphore(MAX_SLOW_JOBS)

    def follow(
        self, job: Job, work: Callable[[Progress], Any], slow: bool
    ) -> Iterator[dict[str, Any]]:
        """Do `work` in a thread, yielding its status until `job.answer` is set.

        Closing the iterator, as Gradio does when a visitor leaves, cancels the work.
        """
        # ZeroGPU finds the visitor, and so the quota, in context variables.
        threading.Thread(
            target=contextvars.copy_context().run, args=(self._run, job, work, slow), daemon=True
        ).start()
        try:
            while not wait([job.answer], REPORT_EVERY).done:
                yield job.status
        finally:
            job.cancelled |= not job.answer.done()

    def _run(self, job: Job, work: Callable[[Progress], Any], slow: bool) -> None:
        held: list[threading.Semaphore] = []

        def release() -> None:
            while held:
                held.pop().release()

        def enter(lane: threading.Semaphore) -> None:
            release()
            if lane is self._slow:
                if not self._slow_jobs.acquire(blocking=False):
                    raise CountingError(
                        "The server is busy with slow counts. Try again soon, or choose a quicker setting."
                    )
                held.append(self._slow_jobs)
            while not lane.acquire(timeout=REPORT_EVERY):
                report("Waiting for other counts to finish", 0, 0)
            held.append(lane)

        def report(stage: str, done: int, total: int) -> None:
            if job.cancelled:
                raise CancelledError
            job.status = {"stage": stage, "done": done, "total": total}

        def progress(stage: str, done: int, total: int) -> None:
            # Only a count with most of its work ahead is moved; one that was merely crowded finishes.
            if (
                self._quick in held
                and done
                and time.monotonic() - began > QUICK_SECONDS
                and total - done > max(done, 8)
            ):
                enter(self._slow)
            report(stage, done, total)

        try:
            enter(self._slow if slow else self._quick)
            began = time.monotonic()
            report("Counting", 0, 0)
            job.answer.set_result(work(progress))
        except Exception as error:
            job.answer.set_exception(error)
        finally:
            release()


def is_slow(options: dict[str, Any]) -> bool:
    """Settings that are slow on any photo. Large photos are found out as they run."""
    backbone = BACKBONES.get(str(options.get("backbone")))
    return options.get("k") in (2, 3) or bool(backbone and backbone.width > 384)
