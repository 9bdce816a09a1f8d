"""Count every photo of a data set, resuming where a run stopped, and write the report."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from counting.counter import Counter
from counting.errors import InputError
from counting.evaluation.datasets import Sample, read_dataset
from counting.evaluation.figures import scatter_plot, worst_cases
from counting.evaluation.metrics import count_metrics, point_f1
from counting.files import Journal, write_file
from counting.geometry import typical_side
from counting.request import make_request
from counting.tables import to_csv

COLUMNS = ("image", "class", "true", "predicted", "error", "point_f1", "seconds")


def _measure(
    counter: Counter, sample: Sample, boxes: int, options: dict[str, Any]
) -> dict[str, Any]:
    try:
        result = counter.count(sample.photo(), sample.boxes[:boxes], **options)
    except InputError as error:
        raise InputError(
            f"{sample.path}: {error} Mend it and run again; finished photos are kept."
        ) from error
    points, f1 = result.points, None
    if points is not None and len(sample.boxes):
        f1 = point_f1(points, sample.points, typical_side(sample.boxes[:3]) / 2)
    return {
        "image": sample.path.name,
        "class": sample.group,
        "true": len(sample.points),
        "predicted": round(result.count, 2),
        "error": round(result.count - len(sample.points), 2),
        "point_f1": f1,
        "seconds": round(result.seconds, 4),
        "points": [] if points is None else points.round(1).tolist(),
        "boxes": result.boxes.tolist(),
    }


def evaluate(
    counter: Counter,
    folder: Path,
    out: Path,
    *,
    split: str = "test",
    boxes: int | None = None,
    seed: int = 0,
    **options: Any,
) -> dict[str, Any]:
    """The summary. `boxes` is how many of each photo's examples are given: three, if the method takes any."""
    if boxes is None:
        boxes = 0 if options.get("method") == "countformer" or options.get("find_examples") else 3
    make_request(boxes=[(0, 0, 1, 1)] * boxes, **options)
    samples = read_dataset(folder, split, seed)
    settings = {
        "data": str(folder.resolve()),
        "split": split,
        "boxes": boxes,
        "seed": seed,
        **options,
    }
    journal = Journal(out, settings)
    for sample in tqdm(samples, "Counting", unit="photo", disable=None):
        if sample.path.name not in journal.rows:
            journal.add(sample.path.name, _measure(counter, sample, boxes, options))

    rows = [journal.rows[sample.path.name] for sample in samples]
    predicted, true, seconds = (
        np.array([row[name] for row in rows]) for name in ("predicted", "true", "seconds")
    )
    scores = [row["point_f1"] for row in rows if row["point_f1"] is not None]
    summary = {
        "photos": len(rows),
        **count_metrics(predicted, true),
        "point_f1": float(np.mean(scores)) if scores else None,
        "median_seconds": float(np.median(seconds)),
    }
    write_file(
        out / "summary.json", json.dumps(summary | {"settings": settings}, indent=2).encode()
    )
    write_file(
        out / "photos.csv", to_csv(COLUMNS, ([row[name] for name in COLUMNS] for row in rows))
    )
    scatter_plot(predicted, true).savefig(out / "predicted-against-true.png")
    worst_cases(samples, rows).savefig(out / "worst-cases.jpg")
    return summary
