import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from counting.core.geometry import clip_boxes, inside, parse_boxes, parse_region

place = st.integers(-50, 90)
length = st.integers(60, 200)


@given(place, place, length, length, st.booleans(), st.booleans())
def test_any_two_corners_give_the_same_box_inside_the_photo(x, y, width, height, swap_x, swap_y):
    xs, ys = [x, x + width][:: 1 - 2 * swap_x], [y, y + height][:: 1 - 2 * swap_y]
    box = clip_boxes(parse_boxes([(xs[0], ys[0], xs[1], ys[1])]), (100, 100))[0]
    assert box.tolist() == [max(x, 0), max(y, 0), min(x + width, 100), min(y + height, 100)]


@given(st.lists(st.integers(1, 19), min_size=2, max_size=6))
def test_regions_that_split_a_photo_hold_each_point_once(cuts):
    border = list(zip(cuts, np.linspace(0, 20, len(cuts)), strict=True))
    halves = (
        parse_region([(0, 0), *border, (0, 20)]),
        parse_region([(20, 20), *border[::-1], (20, 0)]),
    )
    x, y = np.meshgrid(np.arange(0, 20, 0.5), np.arange(0, 20, 0.5))
    assert (inside(halves[0], x, y) ^ inside(halves[1], x, y)).all()


def test_two_corners_are_a_rectangle():
    assert inside(
        parse_region([(9, 9), (2, 3)]), np.array([5, 1, 5]), np.array([5, 5, 10])
    ).tolist() == [True, False, False]
