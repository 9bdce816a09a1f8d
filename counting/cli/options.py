"""Options that several subcommands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from counting.backbones import BACKBONES
from counting.methods import METHODS

PATH = click.Path(path_type=Path)
BACKBONE_HELP = f"One of: {', '.join(BACKBONES)}."


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.translate(str.maketrans("()[],;", "      ")).split()]


def box(text: str) -> list[float]:
    try:
        left, top, right, bottom = _numbers(text)
    except ValueError:
        raise ValueError(f"{text!r} is not four numbers, as in 10,20,50,60.") from None
    return [left, top, right, bottom]


def named_box(text: str) -> tuple[str, list[float]]:
    name, equals, numbers = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a name and a box, as in red=10,20,50,60.")
    return name, box(numbers)


def polygon(text: str) -> list[tuple[float, float]]:
    try:
        numbers = _numbers(text)
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise ValueError(f"{text!r} is not pairs of numbers, as in 0,0,400,300.") from None


boxes_option = click.option(
    "--box",
    "boxes",
    type=box,
    multiple=True,
    metavar="X1,Y1,X2,Y2",
    help="An example, in pixels of the upright photo. Repeat it.",
)
region_option = click.option(
    "--region",
    type=polygon,
    metavar="X,Y,X,Y,...",
    help="Count only inside this rectangle (two corners) or polygon.",
)


def method_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The settings of `counting.count`, under the same names."""
    options = [
        click.option(
            "--method",
            metavar="NAME",
            help=f"One of: {', '.join(METHODS)}. By default refined with boxes, countformer without.",
        ),
        click.option("--backbone", metavar="NAME", help=BACKBONE_HELP),
        click.option(
            "-k", "--k", type=int, help="CountingDINO's resolution level, 0 to 3 (default 1)."
        ),
        click.option(
            "--ellipse/--no-ellipse", default=True, help="CountingDINO's elliptical weighting."
        ),
        click.option("--threshold/--no-threshold", default=True, help="CountingDINO's threshold."),
        click.option(
            "--sensitivity",
            type=float,
            help="0 to 1 (default 0.5). Higher keeps more doubtful dots.",
        ),
        click.option(
            "--find-examples",
            is_flag=True,
            help="Find examples without boxes, then count with refined.",
        ),
        click.option(
            "--fixed-scale", is_flag=True, help="Run CountFormer at the paper's one scale."
        ),
        click.option(
            "--weights", metavar="PATH|REPO", help="Trained weights in place of the shipped ones."
        ),
    ]
    return reduce(lambda wrapped, option: option(wrapped), reversed(options), command)
