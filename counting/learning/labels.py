"""Turn a photo's true points into the corrections that a person would have made."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from counting.core.corrections import Correction
from counting.core.errors import InputError
from counting.core.geometry import match_points, rows_of_numbers
from counting.core.limits import MAX_OBJECTS
from counting.core.record import Entry
from counting.core.tally import Tally
from counting.learning.clicks import TIERS

EXACT = 0.01  # pixels: a reach that takes in one candidate alone


def labelled_entry(tally: Tally, points: Any) -> Entry:
    """The counted photo, checked. `points` are every object's x and y, perhaps in a dict by class."""
    by_class = points if isinstance(points, Mapping) else {tally.class_names[0]: points}
    arrays = {
        name: rows_of_numbers(one, 2, MAX_OBJECTS, "points", "(x, y)")
        for name, one in by_class.items()
    }
    for name in (
        name for name, one in arrays.items() if len(one) and name not in tally.class_names
    ):
        raise InputError(f"The examples have no class {name!r}. Give the first photo a box of it.")
    truths = np.concatenate([np.zeros((0, 2)), *arrays.values()])
    labels = [tally.class_names.index(name) for name, one in arrays.items() for _ in one]

    candidates = tally.detection.objects
    matched: dict[int, int] = {}
    if candidates:
        left = np.arange(len(truths))
        for least in TIERS:
            rows = np.setdiff1d(np.flatnonzero(candidates["confidence"] >= least), list(matched))
            pairs = match_points(
                candidates.points[rows], truths[left], tally.detection.object_size / 2
            )
            matched |= {int(rows[row]): labels[left[truth]] for row, truth in pairs}
            left = np.delete(left, pairs[:, 1])
    corrections = [
        Correction(
            kind="added" if row in matched else "rejected",
            at=(x, y),
            reach=(EXACT, EXACT),
            label=matched.get(row, 0),
        )
        for row, (x, y, confidence) in enumerate(
            candidates.rows("x", "y", "confidence") if candidates else ()
        )
        if row in matched or confidence >= tally.least_confidence
    ]
    own = tally.entry.own.changed(region=tally.region, regions=tally.record.regions)
    return tally.entry.changed(corrections=corrections, checked=True, own=own)
