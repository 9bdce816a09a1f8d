"""`counting compare`."""

import json
from pathlib import Path
from typing import Any

import click

from counting.cli.options import BACKBONE_HELP, PATH, CountingCommand, device_option, protect
from counting.core.backbones import DEFAULT_BACKBONE
from counting.core.errors import InputError
from counting.core.methods import METHODS

VARIED = next(name for name, method in METHODS.items() if "k" in method.options)


@click.command(cls=CountingCommand, offers=("boxes", "region", "channel", "frame").__contains__)
@click.argument("source", type=PATH, metavar="PHOTO")
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=[VARIED],
    metavar="NAME",
    help=f"Repeat it (default {VARIED}).",
)
@click.option(
    "--backbone",
    "backbones",
    multiple=True,
    metavar="NAME",
    help=f"For CountingDINO. Repeat it. {BACKBONE_HELP}",
)
@click.option(
    "-k", "--k", "levels", type=int, multiple=True, help="For CountingDINO. Repeat it (default 1)."
)
@click.option("--true-count", type=click.IntRange(0), help="Show each one's error.")
@click.option("--before-threshold", is_flag=True, help="Draw the density before the threshold.")
@click.option(
    "--save",
    "--out",
    type=PATH,
    default="comparison.png",
    show_default=True,
    help="The figure: .png, .jpg, .pdf or .svg.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each panel.")
@device_option
def compare(
    source: Path,
    boxes: Any,
    region: Any,
    channel: str | None,
    frame: str | None,
    methods: tuple[str, ...],
    backbones: tuple[str, ...],
    levels: tuple[int, ...],
    true_count: int | None,
    before_threshold: bool,
    save: Path,
    as_json: bool,
    device: str | None,
) -> int:
    """Compare methods, backbones and levels on one photo."""
    from counting.core.options import parse_options
    from counting.counter import Counter
    from counting.drawing.comparison import caption, comparison_figure
    from counting.io.files import write_file
    from counting.io.images import load_photo
    from counting.workflows import compare as comparing

    if (backbones or levels) and VARIED not in methods:
        raise InputError(f"--backbone and -k vary {METHODS[VARIED].title}. Add --method {VARIED}.")
    if (kind := save.suffix.lower()[1:]) not in ("png", "jpg", "jpeg", "pdf", "svg"):
        raise InputError("The figure's name must end with .png, .jpg, .pdf or .svg.")
    protect([source], save)
    choices = comparing.combinations(methods, backbones or [DEFAULT_BACKBONE], levels or [1])
    photo, panels = load_photo(source, parse_options(channel=channel, frame=frame).reading), []
    for panel in comparing.compare(Counter(device), photo, boxes, choices, region, true_count):
        panels.append(panel)
        settings, error = panel.record.settings, panel.entry.error
        if as_json:
            figures = (
                {"count": None, "error": error}
                if error
                else {"count": panel.count, "seconds": panel.seconds}
            )
            click.echo(json.dumps(settings.used() | figures))
        else:
            click.echo(f"{settings.title}: {error or caption(panel)}")
    write_file(save, comparison_figure(photo, panels, before_threshold, kind))
    return int(any(panel.entry.error for panel in panels))
