"""The page as one Gradio component. Its state lives in the browser; see static/main.js."""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import gradio as gr
import numpy as np
from cachetools import TTLCache

from counting.backbones import BACKBONES
from counting.counter import Counter
from counting.document import Document, Outcome
from counting.errors import CountingError
from counting.exemplars import Exemplars
from counting.limits import (
    MAX_BOXES,
    MAX_CLASS_NAME,
    MAX_CLASSES,
    MAX_PANELS,
    MAX_PIXELS,
    MAX_REGION_CORNERS,
)
from counting.methods import METHODS
from counting.methods.countingdino import TILE_CELLS
from counting.progress import Progress
from counting.render import CLASS_COLOURS, NEGATIVE_COLOUR, UNIT_AREA, colour_table
from counting.resources import EXAMPLES
from counting.result import SURE
from counting.textfiles import read_json
from counting.web.lanes import CancelledError, Job, Lanes, is_slow
from counting.web.routes import MAX_BATCH, PREVIEW_SIDE, STATIC
from counting.web.shares import DAYS, Shares
from counting.web.uploads import LIFETIME, MAX_UPLOAD_BYTES, UploadGoneError, Uploads

# Gradio accepts a custom event only if its name stands in quotes here.
LOADER = """
const root = window.gradio_config.root.replace(/\\/$/, "");
import(`${root}/counting/static/main.js`).then((page) =>
  page.start({ element, props, upload, watch, root, send: (job) => trigger("count", job) }));
"""


def page_settings(counter: Counter, shares: Shares) -> dict[str, Any]:
    """What the JavaScript needs to know, so that each fact is stated once, in Python."""
    return {
        "methods": {name: method.title for name, method in METHODS.items()},
        "backbones": {
            name: {"gigaflops": one.gigaflops(TILE_CELLS**2),  "licence": one.licence}
            for name, one in BACKBONES.items()
        },
        "speed": counter.runtime.gigaflops_per_second,
        "examples": read_json(EXAMPLES / "examples.json"),
        "colourTable": colour_table().tolist(),
        "classColours": CLASS_COLOURS,
        "negativeColour": NEGATIVE_COLOUR,
        "unitArea": UNIT_AREA,
        "sure": SURE,
        "previewSide": PREVIEW_SIDE,
        "uploadMinutes": LIFETIME // 60,
        "links": {"days": DAYS, "durable": shares.durable},
        "limits": {
            "boxes": MAX_BOXES, "classes": MAX_CLASSES, "className": MAX_CLASS_NAME, "panels": MAX_PANELS,
            "corners": MAX_REGION_CORNERS, "batch": MAX_BATCH, "bytes": MAX_UPLOAD_BYTES, "pixels": MAX_PIXELS,
        },
    }  # fmt: skip


class PageCounts:
    """Answers the page's counts. A tab has one at a time: a newer one cancels the one before."""

    def __init__(self, counter: Counter, uploads: Uploads, lanes: Lanes) -> None:
        self._counter, self._uploads, self._lanes = counter, uploads, lanes
        self._latest: TTLCache[str | None, tuple[int, Job]] = TTLCache(10_000, LIFETIME)
        self._lock = threading.Lock()

    def _supersede(self, session: str | None, number: int) -> Job:
        job = Job()
        with self._lock:
            previous_number, previous = self._latest.get(session, (0, Job()))
            if number > previous_number:
                self._latest[session], previous.cancelled = (number, job), True
            else:
                job.cancelled = True
        return job

    def _count(self, ask: dict[str, Any], document: Document, progress: Progress) -> str:
        options = document.settings.options() | {"region": document.region}
        source = document
        if ask.get("findExamples"):
            options["find_examples"] = True
        elif ask.get("examples"):
            options["negatives"] = document.negatives
            source = Document.parse(ask["examples"]["document"])
            options["exemplars"] = Exemplars(
                self._uploads.photo(ask["examples"]["photo"]), **source.prompt()
            )
        else:
            options |= document.prompt()
        result = self._counter.count(
            self._uploads.photo(ask["photo"]), progress=progress, **options
        )
        if (dots := result.candidates) is not None and not ask.get("findExamples"):
            names = [one.name for one in source.classes]  # some may have no boxes yet
            dots["label"] = np.array([names.index(name) for name in result.class_names])[
                dots["label"]
            ]
        return Outcome.of(result).model_dump_json()

    def _replies(self, ask: dict[str, Any], job: Job) -> Iterator[dict[str, Any]]:
        try:
            document = Document.parse(ask["document"])
            slow = is_slow(document.settings.options())
            for status in self._lanes.follow(
                job, lambda progress: self._count(ask, document, progress), slow
            ):
                yield {"status": status}
            yield {
                "outcome": job.answer.result(),
                "speed": self._counter.runtime.gigaflops_per_second,
            }
        except CountingError as error:
            yield {"error": str(error), "gone": isinstance(error, UploadGoneError)}
        except CancelledError:
            pass

    def answer(self, event: gr.EventData, request: gr.Request) -> Iterator[dict[str, Any]]:
        """Replies carry their request's number, so the page can drop a stale one."""
        job = self._supersede(request.session_hash, event.number)
        try:
            for beat, reply in enumerate(self._replies(event.ask, job) if event.ask else ()):
                yield (
                    gr.skip()
                    if job.cancelled
                    else gr.update(reply={"number": event.number, "beat": beat, **reply})
                )
        finally:
            job.cancelled, job.answer = True, Future()  # the job stays listed; its result must not
        if not event.ask:
            yield gr.skip()


def add_page(counter: Counter, uploads: Uploads, lanes: Lanes, shares: Shares) -> None:
    page = gr.HTML(
        html_template=(STATIC / "page.html").read_text("utf-8"),
        js_on_load=LOADER,
        apply_default_css=False,
        settings=json.dumps(page_settings(counter, shares)),
        reply=None,
    )
    counted = page.count(
        PageCounts(counter, uploads, lanes).answer,
        outputs=page,
        trigger_mode="multiple",
        show_progress="hidden",
        concurrency_id="counts",
        api_visibility="private",
    )
    counted.failure(None, js="() => { window.dispatchEvent(new Event('counting-failed')); }")
