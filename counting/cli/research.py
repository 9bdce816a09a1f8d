"""`counting evaluate` and `counting train`."""

import json
import time
from pathlib import Path
from typing import Any

import click

from counting.cli.options import BACKBONE_HELP, PATH, method_options
from counting.errors import InputError

POSITIVE = click.IntRange(1)


@click.command()
@click.argument("folder", type=PATH)
@method_options
@click.option("--split", default="test", show_default=True)
@click.option("--boxes", type=POSITIVE, help="Examples given for each photo (default 3).")
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses CARPK's examples.")
@click.option(
    "--out",
    type=PATH,
    help="The report's folder (default: a new one in runs/). Name it again to resume.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def evaluate(folder: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Measure a method on FSC-147, CARPK or a folder of projects."""
    from counting.counter import Counter
    from counting.evaluation.run import evaluate

    out = out or Path("runs", time.strftime("evaluation-%Y%m%d-%H%M%S"))
    summary = evaluate(Counter(), folder, out, **options)
    f1 = "" if summary["point_f1"] is None else f", point F1 {summary['point_f1']:.3f}"
    text = "{photos} photos: MAE {mae:.2f}, RMSE {rmse:.2f}, within 10% {within_10_percent:.1%}".format(
        **summary
    )
    click.echo(json.dumps(summary) if as_json else f"{text}{f1}. The report is in {out}.")


@click.command()
@click.argument("method", type=click.Choice(["refined", "countformer"]))
@click.option(
    "--out",
    type=PATH,
    help="For weights and checkpoints (default runs/METHOD). Run again to resume.",
)
@click.option(
    "--cache",
    type=PATH,
    default="runs/cache",
    show_default=True,
    help="For artwork and encoded scenes.",
)
@click.option(
    "--data",
    type=PATH,
    help="A labelled folder: fine-tune refined on it, or train CountFormer as the paper does.",
)
@click.option("--preset", type=click.Choice(["paper"]), help="CountFormer's recipe with --data.")
@click.option(
    "--weights",
    metavar="PATH|REPO",
    help="The refined weights to fine-tune (default: the shipped ones).",
)
@click.option("--backbone", metavar="NAME", help=BACKBONE_HELP)
@click.option("--steps", type=POSITIVE, help="Batches of 8.")
@click.option("--scenes", type=click.IntRange(8), help="How many scenes to generate or cut.")
@click.option("--rate", type=click.FloatRange(0, min_open=True), help="The peak learning rate.")
@click.option("--seed", type=click.IntRange(0), default=0)
def train(method: str, out: Path | None, preset: str | None, **options: Any) -> None:
    """Train a method. With no options, this makes the shipped weights."""
    from counting.training.recipes import Run, train

    if preset and not (method == "countformer" and options["data"]):
        raise InputError("The paper preset is for `counting train countformer --data FOLDER`.")
    weights = train(method, Run(out or Path("runs", method), **options))
    click.echo(f"Saved {weights}. Count with it by adding --weights {weights}.")
