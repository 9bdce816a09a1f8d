"""Several methods, backbones and levels on one photo, as one figure."""

import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from counting.counter import Counter
from counting.document import Document, Outcome, Panel, Settings
from counting.errors import CountingError, InputError
from counting.images import Photo
from counting.limits import MAX_PANELS
from counting.methods import find_method
from counting.render import COLOUR_MAP, OPACITY, per_unit_area
from counting.request import make_request


def combinations(
    methods: Sequence[str], backbones: Sequence[str], levels: Sequence[int]
) -> list[Settings]:
    """Each method once, except CountingDINO, which runs for each backbone at each level."""
    return [
        settings
        for method in dict.fromkeys(methods)
        for settings in (
            [Settings(method=method, backbone=name, k=k) for name in backbones for k in levels]
            if "k" in find_method(method).options
            else [Settings(method=method)]
        )
    ]


def compare(
    counter: Counter, photo: Photo, boxes: Any, choices: Sequence[Settings], region: Any = None
) -> Iterator[Panel]:
    """Each choice's panel as it finishes. One that fails holds its reason."""
    if len(choices) > MAX_PANELS:
        raise InputError(f"That makes {len(choices)} panels, over the limit of {MAX_PANELS}.")
    requests: list[dict[str, Any]] = [
        settings.options()
        | {
            "region": region,
            "boxes": boxes if "boxes" in find_method(settings.method).options else None,
        }
        for settings in choices
    ]
    for options in requests:
        make_request(**options).within(photo.size)
    for settings, options in zip(choices, requests, strict=True):
        try:
            yield Panel(settings=settings, outcome=Outcome.of(counter.count(photo, **options)))
        except CountingError as error:
            yield Panel(settings=settings, error=str(error))


def caption(outcome: Outcome, true_count: float | None) -> str:
    error = "" if true_count is None else f" (error {round(outcome.count - true_count, 1):+g})"
    return f"{round(outcome.count, 1):g}{error} in {outcome.seconds:.2f} s"


def comparison_figure(
    photo: Photo, document: Document, raw: bool = False, kind: str = "png"
) -> bytes:
    """The document's panels on one colour scale, in objects per area of the photo."""
    panels, (width, height) = document.panels, photo.size
    if not panels:
        raise InputError("There is no comparison to save yet.")
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(
        (4.6 * columns + 1, (4.4 * min(height / width, 2) + 0.7) * rows + 0.5),
        dpi=130,
        layout="constrained",
    )
    figure.suptitle(f"Density {'before' if raw else 'after'} the threshold")
    highest = max(
        (per_unit_area(panel.outcome, True).max() for panel in panels if panel.outcome), default=0
    )
    scale, pixels = PowerNorm(0.5, 0, highest or 1), photo.reduced(700)
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(pixels, extent=(0, width, height, 0))
        if outcome := panel.outcome:
            left, top, right, bottom = outcome.extent
            axes.imshow(
                per_unit_area(outcome, raw),
                COLOUR_MAP,
                scale,
                alpha=OPACITY,
                extent=(left, right, bottom, top),
                interpolation="bilinear",
            )
        else:
            reason = textwrap.fill(panel.error or "Not counted", 48, max_lines=8)
            axes.text(
                width / 2,
                height / 2,
                reason,
                ha="center",
                va="center",
                backgroundcolor="white",
                parse_math=False,
            )
        detail = caption(outcome, document.true_count) if outcome else "no count"
        axes.set_title(f"{panel.settings.title}\n{detail}", fontsize=10, parse_math=False)
        axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    figure.colorbar(
        ScalarMappable(scale, COLOUR_MAP),
        ax=figure.axes,
        label="objects per 100 x 100 px",
        shrink=0.8,
    )
    file = io.BytesIO()
    figure.savefig(file, format=kind)
    return file.getvalue()
