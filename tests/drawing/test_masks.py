import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from counting.drawing.masks import label_mask


@given(st.integers(0, 10**6), st.integers(3, 40))
def test_a_mask_holds_the_pixels_whose_centres_are_inside(seed, corners):
    rng = np.random.default_rng(seed)
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.random()
    spokes = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(6, 30, (corners, 1))
    polygon = spokes + rng.uniform(0, (50, 40))  # often partly outside
    down, across = np.mgrid[:40, :50] + 0.5
    inside = shapely.contains_xy(shapely.Polygon(polygon), across, down)
    assert np.array_equal(label_mask([polygon], (50, 40)) == 1, inside)
