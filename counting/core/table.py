"""A count's objects as named columns, for people and other programs."""

import numpy as np

from counting.core.geometry import inside
from counting.core.objects import Objects
from counting.core.outlines import BORDER, MEAN_PREFIX, SHAPE_POWERS
from counting.core.tally import Tally


def outlines_of(tally: Tally) -> list[np.ndarray]:
    """An (M, 2) polygon for each counted object, which must have been outlined."""
    if not tally.objects or not (outlines := tally.entry.outlines):
        return []
    return [
        np.reshape(outlines.polygons[row], (-1, 2))
        for row in outlines.rows_of(tally.objects.points)
    ]


def _region_names(tally: Tally, objects: Objects) -> np.ndarray:
    """Of the first region that holds each."""
    names = np.full(len(objects), "", object)
    for name, polygon in reversed(tally.regions.items()):
        names[inside(polygon, objects["x"], objects["y"])] = name
    return names


def table_of(tally: Tally) -> dict[str, np.ndarray]:
    """docs/measuring.md defines each column. It is empty where the method gives no dots."""
    if (objects := tally.objects) is None:
        return {}
    measured = objects.keys()
    table = {
        "number": np.arange(1, len(objects) + 1),
        "x": objects["x"],
        "y": objects["y"],
        "class": np.array(tally.class_names, object)[objects["label"]],
        "source": objects["source"].astype(object),
        "confidence": objects["confidence"],
        "region": _region_names(tally, objects),
        **{name: objects[name] for name in SHAPE_POWERS if name in measured},
        **({BORDER: objects[BORDER] > 0} if BORDER in measured else {}),
        **{name: objects[name] for name in measured if name.startswith(MEAN_PREFIX)},
    }
    if position := tally.entry.facts.map_position:
        table["map_x"], table["map_y"] = position.to_map(objects.points).T
    return table
