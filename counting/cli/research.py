"""`counting evaluate` and `counting train`."""

import json
import time
from pathlib import Path
from typing import Any

import click

from counting.cli.options import BACKBONE_HELP, PATH, CountingCommand, device_option
from counting.core.methods import METHODS

POSITIVE = click.IntRange(1)
LEARNING_TITLES = {
    "learning": "Error after each click, from none",
    "alone": "The same without learning",
    "sheets": "After each sheet of doubtful candidates",
    "teach": "With borrowed boxes, before and after teaching",
}
OF_ONE_PHOTO = (
    "boxes",
    "classes",
    "negatives",
    "region",
    "added",
    "removed",
    "moved",
    "learn",
    "regions",
    "filters",
    "exclude_edges",
    "pixel_size",
    "unit",
)


@click.command(cls=CountingCommand, offers=lambda name: name not in OF_ONE_PHOTO)
@click.argument("folder", type=PATH)
@click.option("--split", default="test", show_default=True)
@click.option("--boxes", type=POSITIVE, help="Examples given for each photo (default 3).")
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    help="Chooses CARPK's examples, and the simulated corrections.",
)
@click.option(
    "--clicks",
    type=POSITIVE,
    help="Also correct so many mistakes in each photo, as a person would.",
)
@click.option(
    "--teach",
    type=POSITIVE,
    help="Also learn from so many photos of each class, and count the rest.",
)
@device_option
@click.option(
    "--out",
    type=PATH,
    help="The report's folder (default: a new one in runs/). Name it again to resume.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def evaluate(
    folder: Path, out: Path | None, as_json: bool, device: str | None, **options: Any
) -> None:
    """Measure a method on FSC-147, CARPK or a folder of projects."""
    from counting.counter import Counter
    from counting.evaluation.run import evaluate

    out = out or Path("runs", time.strftime("evaluation-%Y%m%d-%H%M%S"))
    summary = evaluate(Counter(device), folder, out, **options)
    if as_json:
        return click.echo(json.dumps(summary))
    for name, figures in summary["classes"].items() if len(summary["classes"]) > 1 else ():
        click.echo(f"{name}: {_in_words(figures)}")
    if len(summary["classes"]) > 1:
        means = summary["mean_of_classes"]
        click.echo(f"Mean of the classes: error {means['relative_error']:.1%}{_f1_in_words(means)}")
    for level, figures in summary["reliability"].items():
        click.echo(
            f"Reliability {level}: {figures['photos']} photos, within 10% {figures['within_10_percent']:.0%}"
        )
    runs = summary.get("clicks", {}) | {"teach": summary.get("teach")}
    for name, title in LEARNING_TITLES.items():
        if runs.get(name):
            click.echo(
                f"{title}: {', '.join(f'{error:.1%}' for error in runs[name]['relative_error'])}"
            )
    click.echo(f"{_in_words(summary)}. The report is in {out}.")


def _f1_in_words(figures: dict[str, Any]) -> str:
    return "" if figures["point_f1"] is None else f", point F1 {figures['point_f1']:.3f}"


def _in_words(figures: dict[str, Any]) -> str:
    return (
        "{photos} photos: error {relative_error:.1%}, MAE {mae:.2f}, RMSE {rmse:.2f}, "
        "within 10% {within_10_percent:.1%}"
    ).format(**figures) + _f1_in_words(figures)


@click.command()
@click.argument("method", type=click.Choice(["refined", "countformer", "outlines", "ranges"]))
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
@click.option(
    "--photos",
    type=PATH,
    help="A labelled folder that refined or outlines learns from, beside the scenes.",
)
@click.option("--preset", type=click.Choice(["paper"]), help="CountFormer's recipe with --data.")
@click.option(
    "--weights",
    metavar="PATH|REPO",
    help="The refined weights to start from (with --data, by default the shipped ones).",
)
@click.option("--backbone", metavar="NAME", help=BACKBONE_HELP)
@click.option("--steps", type=POSITIVE, help="Batches of 8.")
@click.option("--scenes", type=click.IntRange(8), help="How many scenes to generate or cut.")
@click.option("--rate", type=click.FloatRange(0, min_open=True), help="The peak learning rate.")
@click.option("--seed", type=click.IntRange(0), default=0)
def train(method: str, out: Path | None, **options: Any) -> None:
    """Train a method, or measure a backbone's ranges for eight-bit arithmetic."""
    from counting.training.recipes import Run, train

    weights = train(method, Run(out or Path("runs", method), **options))
    usage = f" Count with it by adding --weights {weights}." if method in METHODS else ""
    click.echo(f"Saved {weights}.{usage}")
