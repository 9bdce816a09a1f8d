"""Count every photo of a data set, resuming where a run stopped, and write the report."""

import json
from pathlib import Path
from typing import Any, get_args

import numpy as np
from tqdm import tqdm

from counting.core.errors import InputError
from counting.core.methods import DEFAULT_METHOD, find_method
from counting.core.options import parse_options
from counting.core.reliability import Reliability
from counting.counter import Counter
from counting.engine.weight_files import digest_for
from counting.evaluation.datasets import Sample, read_dataset
from counting.evaluation.figures import error_against_clicks, scatter_plot, worst_cases
from counting.evaluation.metrics import count_metrics, point_f1
from counting.evaluation.simulation import match_radius
from counting.evaluation.teaching import measure_teaching, scores_by_click, summarise_clicks
from counting.io.files import write_file
from counting.io.journal import Journal
from counting.io.tables import to_csv

COLUMNS = ("image", "class", "true", "predicted", "error", "point_f1", "seconds", "reliability")
CLASS_COLUMNS = ("photos", "relative_error", "mae", "rmse", "within_10_percent", "point_f1")


def _measure(
    counter: Counter, sample: Sample, boxes: int, clicks: int, seed: int, options: dict[str, Any]
) -> dict[str, Any]:
    try:
        result = counter.count(sample.photo(), **sample.examples(boxes), **options)
    except InputError as error:
        raise InputError(
            f"{sample.path}: {error} Mend it and run again; finished photos are kept."
        ) from error
    points, f1 = result.points, None
    if points is not None and len(sample.sizing_boxes):
        f1 = point_f1(points, sample.points, match_radius(sample))
    return {
        "image": sample.name,
        "class": sample.group,
        "true": len(sample.points),
        "predicted": round(result.count, 2),
        "error": round(result.count - len(sample.points), 2),
        "point_f1": f1,
        "seconds": round(result.seconds, 4),
        "points": [] if points is None else points.round(1).tolist(),
        "boxes": result.boxes.tolist(),
        "reliability": result.reliability,
    } | ({"clicks": scores_by_click(result, sample, clicks, seed)} if clicks else {})


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _figures(rows: list[dict[str, Any]]) -> dict[str, Any]:
    predicted, true, seconds = (
        np.array([row[name] for row in rows]) for name in ("predicted", "true", "seconds")
    )
    return {
        "photos": len(rows),
        **count_metrics(predicted, true),
        "point_f1": _mean([row["point_f1"] for row in rows]),
        "median_seconds": float(np.median(seconds)),
    }


def summarise(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The figures over all photos, for each class, and their mean over the classes."""
    names = sorted({row["class"] for row in rows})
    classes = {name: _figures([row for row in rows if row["class"] == name]) for name in names}
    means = {
        key: _mean([one[key] for one in classes.values()]) for key in ("relative_error", "point_f1")
    }
    levels = {
        level: [row for row in rows if row.get("reliability") == level]
        for level in get_args(Reliability)
    }
    trust = {level: _figures(theirs) for level, theirs in levels.items() if theirs}
    return _figures(rows) | {"classes": classes, "mean_of_classes": means, "reliability": trust}


def evaluate(
    counter: Counter,
    folder: Path,
    out: Path,
    *,
    split: str = "test",
    boxes: int | None = None,
    seed: int = 0,
    clicks: int | None = None,
    teach: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The summary. `boxes` is how many of each photo's examples are given: three, if the method takes any."""
    if boxes is None:
        needs_boxes = find_method(options.get("method") or DEFAULT_METHOD).needs_boxes
        boxes = 3 if needs_boxes and not options.get("find_examples") else 0
    asked = parse_options(boxes=[(0, 0, 1, 1)] * boxes, **options)
    if (clicks and not asked.spec.gives_dots) or (
        teach and any(one is not None for one in options.values())
    ):
        raise InputError(
            "--clicks needs a method that gives dots, and --teach the default settings."
        )
    weights = digest_for(asked)
    samples = read_dataset(folder, split, seed)
    settings = {
        "data": str(folder.resolve()),
        "split": split,
        "boxes": boxes,
        "seed": seed,
        "clicks": clicks,
        **options,
    }
    journal, rows = Journal(out, settings, weights, {sample.name for sample in samples}), []
    for sample in tqdm(samples, "Counting", unit="photo", disable=None):
        if not (row := journal.find(sample.name, sample.stamp)):
            journal.add(
                sample.name,
                sample.stamp,
                row := _measure(counter, sample, boxes, clicks or 0, seed, options),
            )
        rows.append(row)

    summary = summarise(rows)
    if clicks:
        summary["clicks"] = summarise_clicks(rows)
        error_against_clicks(summary["clicks"]).savefig(out / "error-against-clicks.png")
    if teach:
        summary["teach"] = measure_teaching(counter, samples, teach, seed)
    by_class = (
        [name, *(one[key] for key in CLASS_COLUMNS)] for name, one in summary["classes"].items()
    )
    write_file(out / "classes.csv", to_csv(("class", *CLASS_COLUMNS), by_class))
    write_file(
        out / "summary.json", json.dumps(summary | {"settings": settings}, indent=2).encode()
    )
    write_file(
        out / "photos.csv", to_csv(COLUMNS, ([row.get(name) for name in COLUMNS] for row in rows))
    )
    scatter_plot(*np.array([(row["predicted"], row["true"]) for row in rows]).T).savefig(
        out / "predicted-against-true.png"
    )
    worst_cases(samples, rows).savefig(out / "worst-cases.jpg")
    return summary
