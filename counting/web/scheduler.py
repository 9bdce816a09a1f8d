"""Share the model between visitors: quick counts never wait behind slow ones, and slow ones take turns."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from counting.core.backbones import BACKBONES, DEFAULT_BACKBONE
from counting.core.errors import CountingError
from counting.core.options import Settings
from counting.core.progress import LOOKING, WAITING_FOR_GPU, Progress

QUICK_SLOTS = 3
MAX_SLOW_TASKS, SLOW_TASKS_EACH = 6, 2  # running or waiting: in all, and of one visitor
QUICK_SECONDS = 2.0  # a count that has run this long moves to the slow lane
TURN_SECONDS = 5.0  # after which a slow count lets another visitor's run
REPORT_EVERY = 0.25
WAITING = "Waiting for other counts to finish"


class CancelledError(Exception):
    pass


@dataclass(eq=False)
class Task:
    visitor: str | None = None  # None is never restricted
    cancelled: bool = False
    status: dict[str, Any] = field(
        default_factory=lambda: {"stage": "Counting", "done": 0, "total": 0}
    )
    answer: Future[Any] = field(default_factory=Future)

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.cancelled:
            raise CancelledError
        self.status = {"stage": stage, "done": done, "total": total}


class SlowLane:
    """The first in its queue runs."""

    def __init__(self) -> None:
        self._queue: list[Task] = []
        self._turn_began = 0.0
        self._changed = threading.Condition()

    def __contains__(self, task: Task) -> bool:
        return task in self._queue

    def join(self, task: Task) -> None:
        with self._changed:
            if (
                task.visitor
                and sum(one.visitor == task.visitor for one in self._queue) >= SLOW_TASKS_EACH
            ):
                raise CountingError(
                    f"A visitor may have {SLOW_TASKS_EACH} slow counts at a time. "
                    "Wait for one to finish, or cancel it."
                )
            if len(self._queue) >= MAX_SLOW_TASKS:
                raise CountingError(
                    "The server is busy with slow counts. Try again soon, or choose a quicker setting."
                )
            self._queue.append(task)
            self._await_turn(task)

    def share(self, task: Task) -> None:
        """When its turn is over, its visitor's counts go behind everyone else's."""
        with self._changed:
            if time.monotonic() - self._turn_began > TURN_SECONDS:
                self._queue.sort(key=lambda one: one.visitor == task.visitor)
                self._changed.notify_all()
                self._await_turn(task)

    def leave(self, task: Task) -> None:
        with self._changed:
            self._queue = [one for one in self._queue if one is not task]
            self._changed.notify_all()

    def _await_turn(self, task: Task) -> None:
        while self._queue[0] is not task:
            task.report(WAITING)
            self._changed.wait(REPORT_EVERY)
        self._turn_began = time.monotonic()


class Scheduler:
    def __init__(self) -> None:
        self._quick, self._slow = threading.Semaphore(QUICK_SLOTS), SlowLane()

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
        is_quick = False

        def leave() -> None:
            nonlocal is_quick
            if is_quick:
                self._quick.release()
            is_quick = False
            self._slow.leave(task)

        def progress(stage: str, done: int, total: int) -> None:
            # Only a count with most of its work ahead is moved; one that was merely crowded finishes.
            mostly_ahead = stage.startswith(LOOKING) and done and total - done > max(done, 8)
            if stage == WAITING_FOR_GPU:  # the work is then not this machine's
                leave()
            elif is_quick and mostly_ahead and time.monotonic() - began > QUICK_SECONDS:
                leave()
                self._slow.join(task)
            elif task in self._slow:
                self._slow.share(task)
            task.report(stage, done, total)

        try:
            if slow:
                self._slow.join(task)
            while not slow and not (is_quick := self._quick.acquire(timeout=REPORT_EVERY)):
                task.report(WAITING)
            began = time.monotonic()
            task.report("Counting")
            task.answer.set_result(work(progress))
        except (CancelledError, CountingError) as error:
            error.__cause__ = error.__context__ = None
            task.answer.set_exception(error.with_traceback(None))  # which holds the count's tensors
        except Exception as error:
            task.answer.set_exception(error)
        finally:
            leave()


def is_slow(settings: Settings) -> bool:
    """Settings that are slow on any photo. Large photos are found out as they run."""
    used = settings.used()
    width = BACKBONES[used.get("backbone", DEFAULT_BACKBONE)].width
    return used.get("k", 0) >= 2 or width > BACKBONES[DEFAULT_BACKBONE].width
