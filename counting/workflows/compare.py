"""Several methods, backbones and levels on one photo."""

from collections.abc import Iterator, Sequence
from typing import Any

from counting.core.errors import CountingError, InputError
from counting.core.limits import MAX_PANELS
from counting.core.methods import find_method
from counting.core.options import Settings, parse_options
from counting.core.photo import Photo
from counting.core.record import Entry, JobRecord, Panel
from counting.core.tally import Tally, panel_tallies
from counting.counter import Counter


def combinations(
    methods: Sequence[str], backbones: Sequence[str], levels: Sequence[int]
) -> list[Settings]:
    """Each method once, or for each backbone at each level if it has those."""
    varied = [{"backbone": name, "k": k} for name in backbones for k in levels]
    return [
        Settings.parse({"method": method} | more)
        for method in dict.fromkeys(methods)
        for more in (varied if "k" in find_method(method).options else [{}])
    ]


def compare(
    counter: Counter,
    photo: Photo,
    boxes: Any,
    choices: Sequence[Settings],
    region: Any = None,
    true_count: float | None = None,
) -> Iterator[Tally]:
    """Each choice's panel as it finishes. The entry of one that fails holds the reason."""
    if len(choices) > MAX_PANELS:
        raise InputError(f"That makes {len(choices)} panels, over the limit of {MAX_PANELS}.")
    asks: list[dict[str, Any]] = [
        settings.used() | {"region": region, "boxes": boxes if settings.spec.needs_boxes else None}
        for settings in choices
    ]
    checked = [parse_options(**ask).within(photo.size) for ask in asks]
    for settings, ask, options in zip(choices, asks, checked, strict=True):
        try:
            panel = Panel(settings=settings, detection=counter.count(photo, **ask).detection)
        except CountingError as error:
            panel = Panel(settings=settings, error=str(error))
        entry = Entry.of("photo", photo, panels=[panel], true_count=true_count)
        yield from panel_tallies(JobRecord(region=options.region, photos=[entry]), entry)
