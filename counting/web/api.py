"""The public endpoints, /count and /export."""

import inspect
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

import gradio as gr
from gradio.context import LocalContext

from counting.core.errors import CountingError, InputError
from counting.core.options import Options, parse_options
from counting.counter import Counter
from counting.io.exports import find_format
from counting.result import Result
from counting.saving import needs_outlines
from counting.web.recent_counts import RecentCounts
from counting.web.scheduler import Scheduler, Task, is_slow
from counting.web.uploads import DISK_FULL, Uploads
from counting.web.visitors import visitor_of

# Callers may pass these by position, so their order is fixed. Later options follow them.
FIRST_OPTIONS = (
    "boxes", "method", "backbone", "k", "negatives", "region", "classes", "sensitivity",
    "ellipse", "threshold", "find_examples", "fixed_scale",
)  # fmt: skip
NOT_OFFERED = ("exemplars", "weights")  # which would name things on the server
OPTIONS = {
    name: Options.model_fields[name].annotation
    for name in (*FIRST_OPTIONS, *Options.model_fields)
    if name not in NOT_OFFERED
}


def _publish(endpoint: Any, required: dict[str, Any], returns: Any) -> None:
    """Gradio reads an endpoint's parameters from its signature, and passes them by position."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, annotation=hint) for name, hint in required.items()]
    parameters += [
        inspect.Parameter(
            name,
            kind,
            default=None,
            annotation=Optional[hint],  # noqa: UP045
        )
        for name, hint in OPTIONS.items()
    ]
    endpoint.__signature__ = inspect.Signature(parameters, return_annotation=returns)
    endpoint.__annotations__ = {one.name: one.annotation for one in parameters} | {
        "return": returns
    }
    gr.api(endpoint, api_name=endpoint.__name__, concurrency_id="counts")


def add_endpoints(
    counter: Counter, uploads: Uploads, scheduler: Scheduler, recent: RecentCounts
) -> None:
    def run(image: Any, values: tuple[Any, ...], ending: Any = None) -> Iterator[Any]:
        """Yield None while the count runs, which lets Gradio notice a caller who has left."""
        options = dict(zip(OPTIONS, values, strict=True))

        def work(progress: Any) -> Any:
            photo = uploads.photo(image["path"], asked.reading)
            chosen = None if ending is None else find_format(str(ending))
            key = image["path"], asked.model_dump_json(exclude_unset=True)
            if record := recent.get(key):
                result = Result(record, record.photos[0], {record.photos[0].file: photo})
            else:
                result = counter.count(photo, progress=progress, **options)
            result = result.outlined if chosen and needs_outlines(chosen) else result
            recent.keep(key, result.record)
            return save(result, chosen) if chosen else result.to_dict()

        try:
            if not isinstance(image, dict) or "path" not in image:
                raise InputError("Give the image as an uploaded file: handle_file(path) in Python.")
            asked, task = parse_options(**options), Task(visitor_of(LocalContext.request.get()))
            yield from (None for _ in scheduler.follow(task, work, is_slow(asked)))
            yield task.answer.result()
        except CountingError as error:
            raise gr.Error(str(error), print_exception=False) from error

    def save(result: Result, ending: str) -> dict[str, Any]:
        path = (
            uploads.folder
            / secrets.token_hex(32)
            / f"{Path(result.photo.name).stem[:50]}-counted.{ending}"
        )
        try:
            result.save(path)
        except InputError as error:
            if isinstance(error.__cause__, OSError):  # its message names the server's folder
                raise CountingError(DISK_FULL) from error
            raise
        return gr.FileData(path=str(path), orig_name=path.name).model_dump()

    def count(image: Any, *values: Any) -> Iterator[Any]:
        """Count the objects in a photo. Boxes are [x1, y1, x2, y2] in pixels of the upright photo."""
        yield from run(image, values)

    def export(image: Any, ending: Any, *values: Any) -> Iterator[Any]:
        """Count, and return a file. The format is a file ending, such as png, csv, xlsx or counting."""
        yield from run(image, values, ending or "")

    _publish(count, {"image": gr.FileData}, dict[str, Any])
    _publish(export, {"image": gr.FileData, "format": str}, gr.FileData)
