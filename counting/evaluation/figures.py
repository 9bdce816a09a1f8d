"""The pictures of an evaluation report."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from counting.evaluation.datasets import Sample


def scatter_plot(predicted: np.ndarray, true: np.ndarray) -> Figure:
    figure = Figure((6, 6), dpi=120, layout="constrained")
    axes = figure.subplots()
    span = np.geomspace(1, 1.2 * max(predicted.max(), true.max(), 10))
    axes.fill_between(span, span * 0.9, span * 1.1, color="0.85", label="within 10%")
    axes.scatter(true, predicted, s=10)
    axes.set(xscale="symlog", yscale="symlog", xlabel="True count", ylabel="Predicted count")
    axes.legend()
    return figure


def worst_cases(samples: list[Sample], rows: list[dict[str, Any]]) -> Figure:
    figure = Figure((18, 12), dpi=100, layout="constrained")
    figure.suptitle("The largest errors. Green: labelled. Magenta: found. Yellow: examples.")
    worst = sorted(zip(samples, rows, strict=True), key=lambda pair: -abs(pair[1]["error"]))[:12]
    for number, (sample, row) in enumerate(worst, 1):
        axes, photo = figure.add_subplot(3, 4, number), sample.photo()
        axes.imshow(photo.reduced(800), extent=(0, photo.size[0], photo.size[1], 0))
        axes.plot(*sample.points.T, ".", markersize=3, color="lime")
        axes.plot(
            *np.reshape(row["points"], (-1, 2)).T,
            "o",
            markersize=5,
            fillstyle="none",
            color="magenta",
        )
        for left, top, right, bottom in row["boxes"]:
            axes.add_patch(
                Rectangle((left, top), right - left, bottom - top, fill=False, color="yellow")
            )
        axes.set_title(f"{row['image']}: {row['predicted']:g} for {row['true']}", parse_math=False)
        axes.set_axis_off()
    return figure


def error_against_clicks(runs: dict[str, Any]) -> Figure:
    figure = Figure((7, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, label in (("alone", "Each changes one dot"), ("learning", "Each also teaches")):
        axes.plot(100 * np.array(runs[name]["relative_error"]), "o-", label=label)
    axes.set(
        xlabel="Corrections of random mistakes", ylabel="Error, %: mean of the classes", ylim=0
    )
    axes.legend()
    return figure
