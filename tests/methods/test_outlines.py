import math

import cv2
import numpy as np
import pandas
import pytest
import shapely
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import pictures
from counting import InputError
from counting.core.outlines import Redrawn, measure_shapes, tidy
from counting.io.contents import JobContents
from counting.saving import with_outlines
from tests.support import COIN_BOXES, INPUT_BOXES, INPUTS, PILLS, as_argument

AXES = [(30, 30), (36, 24), (20, 20), (40, 20), (26, 26), (34, 30)]


@pytest.fixture(scope="module")
def ellipses(counter):
    """Of known half-axes, drawn at eight times the size so that their edges are true."""
    pixels = np.full((2400, 3600), 40, np.uint8)
    for number, axes in enumerate(AXES):
        centre = 600 + 1200 * (number % 3), 600 + 1200 * (number // 3)
        cv2.ellipse(pixels, centre, (8 * axes[0], 8 * axes[1]), 35 * number, 0, 360, 200, -1)
    pixels = cv2.resize(pixels, (450, 300), interpolation=cv2.INTER_AREA)
    result = counter.count(
        pixels, [(45, 45, 105, 105), (199, 199, 251, 251)], pixel_size=0.5, unit="mm"
    )
    return result, np.lexsort((result.points[:, 0], result.points[:, 1] // 150))


@pytest.mark.parametrize(
    ("name", "truth", "within"),
    [
        ("area", lambda a, b: math.pi * a * b / 4, 0.05),
        ("diameter", lambda a, b: math.sqrt(a * b), 0.025),
        ("length", lambda a, b: a, 0.03),
        ("width", lambda a, b: b, 0.03),
        (
            "perimeter",
            lambda a, b: math.pi / 2 * (3 * (a + b) - math.sqrt((3 * a + b) * (a + 3 * b))),
            0.03,
        ),
        ("mean_grey", lambda a, b: 200, 0.03),
    ],
)
def test_shapes_of_known_size(ellipses, name, truth, within):
    result, order = ellipses
    assert result.table[name][order].tolist() == pytest.approx(
        [truth(*axes) for axes in AXES], rel=within
    )


def test_the_table_suits_pandas_and_says_its_unit(ellipses):
    result, order = ellipses
    assert len(pandas.DataFrame(result.table)) == len(result.outlines) == 6
    assert result.table["roundness"][order[0]] > 0.98 > 0.9 > result.table["roundness"][order[3]]
    assert (result.unit, result.count_per_area) == ("mm", pytest.approx(6 / (225 * 150)))


@given(st.floats(2, 80), st.floats(2, 80), st.floats(0, 180))
def test_a_turned_rectangle_is_measured_exactly(width, height, angle):
    shape = shapely.affinity.rotate(shapely.box(100, 100, 100 + width, 100 + height), angle)
    found = {
        name: one[0] for name, one in measure_shapes(tidy([shape], (300, 300)), (300, 300)).items()
    }
    expected = width * height, math.hypot(width, height), min(width, height), 0
    assert (
        found["area"],
        found["length"],
        found["width"],
        found["touches_border"],
    ) == pytest.approx(expected)


@given(
    st.lists(
        st.lists(st.tuples(st.integers(-5, 25), st.integers(-5, 25)), min_size=3, max_size=7),
        min_size=1,
        max_size=3,
    )
)
def test_any_drawn_outline_becomes_one_valid_polygon(drawn):
    shapes = tidy([shapely.Polygon(corners) for corners in drawn], (20, 20))
    assert shapely.is_valid(shapes).all()
    assert all(np.isfinite(one).all() for one in measure_shapes(shapes, (20, 20)).values())


def test_touching_neighbours_do_not_overlap_and_an_added_dot_is_outlined(counter):
    picture = pictures.scatter((400, 300), 70, 44, PILLS[:1], gap=0.75)
    result = counter.count(
        picture.pixels, picture.examples(), sensitivity=0, added=picture.points[3:9], learn=False
    )
    shapes = [shapely.Polygon(outline) for outline in result.outlines]
    assert (result.table["source"] == "added").sum() == 6
    assert shapely.union_all(shapes).area == pytest.approx(sum(shapely.area(shapes)), rel=0.001)
    assert shapely.contains_xy(shapes, *result.points.T).mean() > 0.95


def test_long_objects_fit(counter):
    places = np.array([(x, y) for x in (170, 480) for y in range(150, 560, 60)])
    picture = pictures.scatter(
        (660, 720), len(places), 220, [pictures.pencil], turn=0.1, places=places, shadow=0.2
    )
    table = counter.count(picture.pixels, picture.examples()).table
    assert (np.median(table["length"]), np.median(table["width"])) == pytest.approx(
        (260, 16.5), rel=0.12
    )


def test_a_redrawn_outline_is_measured_and_one_left_out_is_not(coin_result):
    (x, y), second = coin_result.points[:2]
    square = [(x - 10, y - 10), (x + 10, y - 10), (x + 10, y + 10), (x - 10, y + 10)]
    entry = coin_result.entry.changed(
        redrawn=[Redrawn(at=(x + 3, y), polygon=square), Redrawn(at=second, polygon=None)]
    )
    outlines = with_outlines(JobContents(coin_result.record, coin_result.files), entry).outlines
    areas = outlines.measurements(coin_result.points, 1)["area"]
    assert (areas[0], np.isnan(areas).nonzero()[0].tolist()) == (pytest.approx(400), [1])


def test_units_and_brightness_come_from_the_file(counter):
    def table(**options):
        return counter.count(
            INPUTS / "channels.ome.tif", INPUT_BOXES, channel="DAPI", **options
        ).table

    pixels, stated, converted = table(unit="px"), table(), table(unit="nm")
    assert stated["area"] == pytest.approx(pixels["area"] * 0.65**2)
    assert converted["diameter"] == pytest.approx(stated["diameter"] * 1000)
    assert (
        500
        < stated["mean_DAPI"].min()
        < stated["mean_DAPI"].max()
        < tifffile.imread(INPUTS / "channels.ome.tif").max()
    )
    assert np.median(stated["mean_GFP"]) < 150


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pixel_size": 0.5}, "unit too"),
        ({"unit": "mm"}, "pixel size too"),
        ({"pixel_size": 0, "unit": "mm"}, "greater than 0"),
        ({"filters": {"weight": (1, 2)}}, "no measurement"),
        ({"filters": {"mean_DAPI": (1, 2)}}, "has: mean_red"),
        ({"filters": {"area": (3, 2)}}, "above the highest"),
        ({"regions": [(1, 2)]}, "names with their corners"),
    ],
)
def test_unclear_measuring_is_refused(counter, coins, options, cause):
    with pytest.raises(InputError, match=cause):
        counter.count(coins, COIN_BOXES, **options)


def test_objects_cut_by_the_border_can_be_left_out(counter):
    counts = [
        counter.count(INPUTS / "edges.tif", INPUT_BOXES, exclude_edges=flag).count
        for flag in (False, True)
    ]
    assert counts == [24, 20]


def test_filters_and_named_regions_by_the_command(command, tmp_path):
    boxes = "--box=24,24,96,96", "--box=53,173,67,187"
    output = command("count", INPUTS / "mixed_sizes.png", *boxes, "--filter=diameter=30:")[1]
    assert "6 (refined; Only these are counted: diameter from 30 px.)" in output
    halves = "--regions=top=0,0,999,140", f"--regions=one={as_argument([60, 180, 12])}"
    assert (
        ": 10 (in top 9; in one 1"
        in command("count", INPUTS / "mixed_sizes.png", *boxes, *halves)[1]
    )


def test_named_regions_have_their_own_counts_with_any_method(counter, coins):
    regions = {"upper": [(0, 0), (384, 160)], "lower": [(0, 160), (384, 303)]}
    result = counter.count(coins, COIN_BOXES, regions=regions)
    assert result.region_counts == {"upper": {"objects": 12}, "lower": {"objects": 12}}
    assert result.table["region"].tolist() == ["upper"] * 12 + ["lower"] * 12
    estimate = counter.count(coins, regions=regions)
    assert sum(one["objects"] for one in estimate.region_counts.values()) == pytest.approx(
        estimate.count
    )
