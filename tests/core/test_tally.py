"""The cases that the page's model must pass too, and properties of corrections."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counting.core.corrections import CorrectedDots, Correction
from counting.core.detection import Detection
from counting.core.objects import Objects
from counting.core.options import Settings
from counting.core.record import Entry, JobRecord
from counting.core.tally import Tally
from tests.support import TESTS

CASES = json.loads((TESTS / "cases.json").read_text())
NOTHING = Detection.of_nothing((100, 100), False, "")


def dotted(rows):
    sides = [row[3:] or (20, 20) for row in rows]
    return NOTHING.changed(
        objects=Objects.at([row[:2] for row in rows], sides, confidence=[row[2] for row in rows])
    )


def tally_of(detections, case, photos=1, **fields):
    entries = [
        Entry(id=f"{n}", file="a", size=(100, 100), detections=detections, **fields)
        for n in range(photos)
    ]
    settings = Settings(method=list(detections)[-1], sensitivity=case.get("sensitivity", 0.5))
    return Tally(
        JobRecord(settings=settings, region=case.get("region"), photos=entries), entries[0]
    )


@pytest.mark.parametrize("case", CASES["tallies"], ids=lambda case: case["name"])
def test_corrections(case):
    tally = tally_of({"refined": dotted(case["found"])}, case)
    for action, place, *to in case.get("steps", []):
        dots, detection = tally.corrected_dots, tally.detection
        if action == "recount":
            detection = dotted(place)
        elif action == "add":
            dots = dots.add(place, 0)
        else:
            dots = getattr(dots, action)(dots.dot_at(place), *map(tuple, to))
        tally = tally_of({"refined": detection}, case, corrections=dots.corrections)
    assert list(map(list, tally.objects.rows("x", "y", "source"))) == case["dots"]
    assert [one.kind for one in tally.entry.corrections] == case["kinds"]


@pytest.mark.parametrize("case", CASES["densities"])
def test_an_estimate_in_a_region(case):
    rows = np.float32(case["rows"])
    detection = NOTHING.changed(density=rows, raw_density=rows, extent=case["extent"])
    assert tally_of({"countformer": detection}, case).count == case["count"]


@pytest.mark.parametrize(("settings", "title"), CASES["titles"])
def test_titles(settings, title):
    assert Settings(**settings).title == title


@pytest.mark.parametrize("case", CASES["methods"], ids=lambda case: case["name"])
def test_whose_count_stands(case):
    corrections = [Correction(kind="added", at=(1, 1), reach=(1, 1))] * case.get("corrected", 0)
    detections = {"refined": dotted([[10, 10, 1]]), "countformer": NOTHING}
    tally = tally_of(
        detections, case, case["photos"], corrections=corrections, checked="checked" in case
    )
    assert tally.method == case["stands"]


points = st.tuples(st.integers(0, 60), st.integers(0, 60))


@given(
    st.lists(points, min_size=1, max_size=12, unique=True),
    st.lists(st.tuples(st.booleans(), points), max_size=8),
)
def test_each_click_changes_the_count_by_one(found, clicks):
    dots = CorrectedDots(Objects.at(found, 20), [], (20, 20))
    for adding, point in clicks:
        before = len(dots.dots)
        if adding and point not in map(tuple, dots.dots.points):
            dots = dots.add(point, 0)
            assert len(dots.dots) == before + 1
        elif before:
            dots = dots.remove(point[0] % before)
            assert len(dots.dots) == before - 1


def test_a_table_gains_columns_and_keeps_them_through_a_selection():
    table = Objects.at([(1, 2), (3, 4)], 5).with_columns(area=[10, 20])
    assert list(table[table["area"] > 15].rows("x", "area")) == [(3, 20)]
    assert "area" not in Objects.join([table, table.standard()]).keys()  # noqa: SIM118
