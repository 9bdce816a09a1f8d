"""How much a simulated person's corrections, and corrected photos, lower the error."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from counting.core.errors import InputError
from counting.counter import Counter
from counting.evaluation.datasets import Sample
from counting.evaluation.metrics import point_f1
from counting.evaluation.simulation import after_a_sheet, click_by_click, match_radius
from counting.exemplars import Exemplars
from counting.result import Result

SHEETS = 2
Score = tuple[float, float]  # the relative error and the point F1


def score(result: Result, sample: Sample) -> Score:
    points = np.zeros((0, 2)) if result.points is None else result.points
    error = abs(result.count - len(sample.points)) / max(len(sample.points), 1)
    return error, point_f1(points, sample.points, match_radius(sample))


def scores_by_click(
    result: Result, sample: Sample, clicks: int, seed: int
) -> dict[str, list[Score]]:
    """From no correction on: with learning, without it, and by whole sheets."""
    first, sheets = score(result, sample), [result]
    for _ in range(SHEETS):
        sheets.append(after_a_sheet(sheets[-1], sample))
    runs = {
        name: click_by_click(result, sample, clicks, seed, name == "learning")
        for name in ("learning", "alone")
    }
    return {
        name: [first, *(score(one, sample) for one in run)]
        for name, run in (runs | {"sheets": iter(sheets[1:])}).items()
    }


def _by_class(scores: dict[str, list[Any]]) -> dict[str, Any]:
    """Mean scores of each class, and their mean."""
    means = {name: np.mean(theirs, axis=0) for name, theirs in sorted(scores.items())}

    def named(values: np.ndarray) -> dict[str, Any]:
        return {"relative_error": values[..., 0].tolist(), "point_f1": values[..., 1].tolist()}

    return named(np.mean(list(means.values()), axis=0)) | {
        "classes": {name: named(one) for name, one in means.items()}
    }


def summarise_clicks(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    names = {row["class"] for row in rows}
    return {
        run: _by_class(
            {name: [row["clicks"][run] for row in rows if row["class"] == name] for name in names}
        )
        for run in rows[0]["clicks"]
    }


def measure_teaching(
    counter: Counter, samples: Sequence[Sample], teachers: int, seed: int
) -> dict[str, Any]:
    """In each class, some photos are corrected. The others borrow the first one's boxes, before and after."""
    groups, scores = defaultdict(list), defaultdict(list)
    for sample in samples:
        groups[sample.group].append(sample)
    for name, members in tqdm(groups.items(), "Teaching", unit="class", disable=None):
        order = [members[index] for index in np.random.default_rng(seed).permutation(len(members))]
        if len(order) <= teachers:
            continue
        taught = Exemplars.learn(
            [(one.photo(), one.sizing_boxes[:3], one.points) for one in order[:teachers]], counter
        )
        untaught = Exemplars(taught.photo, classes=taught.classes)
        for sample in order[teachers:]:
            photo = sample.photo()
            scores[name].append(
                [score(counter.count(photo, exemplars=one), sample) for one in (untaught, taught)]
            )
    if not scores:
        raise InputError(
            f"No class has more than {teachers} photos, so none is left to measure on."
        )
    return _by_class(scores)
