"""The page's counts. They pass through Gradio's queue, which gives ZeroGPU the visitor's quota."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Annotated, Any

import gradio as gr
from cachetools import TTLCache
from pydantic import Field

from counting.core.errors import CountingError
from counting.core.limits import MAX_PANELS
from counting.core.progress import Progress
from counting.counter import Counter
from counting.engine.runtime import Caller, Question
from counting.web.scheduler import CancelledError, Scheduler, Task, is_slow
from counting.web.uploads import LIFETIME, SentJob, UploadGoneError, Uploads
from counting.web.visitors import visitor_of

BACKGROUND_DENSITY_CELLS = 2500  # so that a job of a thousand photos stays small


class Ask(SentJob):
    """Count the job's first photo, with its settings."""

    ticket: Annotated[str, Field(max_length=64)]  # a secret, by which the page can cancel
    find_examples: bool = False
    in_background: bool = False
    upcoming: list[SentJob] = Field(default=[], max_length=MAX_PANELS)  # each to be asked in turn


class PageCounts:
    def __init__(self, counter: Counter, uploads: Uploads, scheduler: Scheduler) -> None:
        self._counter, self._uploads, self._scheduler = counter, uploads, scheduler
        self._tasks: TTLCache[str, Task] = TTLCache(10_000, LIFETIME)
        self._lock = threading.Lock()

    def _task(self, ticket: str) -> Task:
        """Made by whichever comes first, the count or its cancellation."""
        with self._lock:
            return self._tasks.setdefault(ticket, Task())

    def cancel(self, ticket: str) -> None:
        self._task(ticket).cancelled = True

    def _count(self, ask: Ask, progress: Progress, points: list[list[float]]) -> str:
        job, method = self._uploads.job(ask), ask.record.settings.method

        def upcoming() -> Iterator[Question]:
            for one in ask.upcoming:
                yield self._uploads.job(one).question(
                    one.record.photos[0], one.record.settings.method
                )

        may_change = ask.record.settings.spec.needs_boxes and not (
            ask.in_background or ask.upcoming
        )
        caller = Caller(
            progress, None if ask.in_background else points.extend, may_change, upcoming
        )
        entry = self._counter.count_entry(
            job, job.record.photos[0], method, caller, find_examples=ask.find_examples
        )
        if ask.in_background and (detection := entry.detections[method]).objects is not None:
            entry = entry.changed(
                detections={method: detection.coarsened(BACKGROUND_DENSITY_CELLS)}
            )
        return entry.model_dump_json(include={"size", "facts", "detections"})

    def page_count(self, sent: dict[str, Any], request: gr.Request) -> Iterator[dict[str, Any]]:
        """Yields statuses with the dots found since the last, and then the entry or an error."""
        task, points, shown = Task(), [], 0  # type: ignore[var-annotated]
        try:
            ask = Ask.parse(sent, "The request")
            task, slow = self._task(ask.ticket), is_slow(ask.record.settings)
            task.visitor = visitor_of(request)
            for status in self._scheduler.follow(
                task, lambda progress: self._count(ask, progress, points), slow
            ):
                fresh = points[shown:]
                shown += len(fresh)
                yield {"status": status, "points": fresh}
            speed = self._counter.runtime.caches.gigaflops_per_second
            yield {"entry": task.answer.result(), "speed": speed}
        except CountingError as error:
            yield {"error": str(error), "gone": isinstance(error, UploadGoneError)}
        except CancelledError:
            yield {"error": "Cancelled."}
        finally:
            if task.answer.done():
                task.answer = Future()  # the task stays listed; its result must not

    def publish(self) -> None:
        gr.api(
            self.page_count,
            api_name="page_count",
            concurrency_id="counts",
            api_visibility="undocumented",
        )
