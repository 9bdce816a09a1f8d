import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import counting
from counting.core.options import Options, parse_options

BOX = [(1, 2, 30, 40)]


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"boxes": BOX}, "refined"),
        ({"boxes": BOX, "backbone": "dinov2-small-reg"}, "refined"),
        ({"find_examples": True}, "refined"),
        ({"boxes": BOX, "method": "refined", "k": 1, "negatives": BOX}, "refined"),
        ({}, "countformer"),
        ({"boxes": []}, "countformer"),
        ({"boxes": BOX, "k": 0}, "countingdino"),
        ({"boxes": BOX, "backbone": "dino-base"}, "countingdino"),
    ],
)
def test_the_default_method(options, method):
    assert parse_options(**options).method == method


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "refined"}, "needs boxes"),
        ({"k": 1}, "needs boxes"),
        ({"boxes": [(5, 5, 5, 9)]}, "flat"),
        ({"boxes": [(5, 5, float("nan"), 9)]}, "finite"),
        ({"boxes": [(5, 5, None, 9)]}, "missing"),
        ({"boxes": [(5, 5, 9)]}, "list of"),
        ({"boxes": "1,2,3,4"}, "list of"),
        ({"boxes": BOX * 101}, "limit of 100"),
        ({"boxes": BOX * 60, "negatives": BOX * 60}, "limit of 100"),
        ({"boxes": BOX, "k": 4}, "k must be"),
        ({"boxes": BOX, "k": True}, "k must be"),
        ({"boxes": BOX, "method": "magic"}, "Unknown method"),
        ({"boxes": BOX, "backbone": "timm/other"}, "Unknown backbone"),
        ({"boxes": BOX, "colour": "red"}, "Unknown option"),
        ({"boxes": BOX, "sensitivity": 2}, "from 0 to 1"),
        ({"boxes": BOX, "ellipse": "no"}, "true or false"),
        ({"boxes": BOX, "region": [(0, 0), (5, 5), (9, 9)]}, "no area"),
        ({"boxes": BOX, "method": "refined", "k": 2}, "cannot use k"),
        ({"boxes": BOX, "method": "refined", "backbone": "dino-base"}, "trained for"),
        ({"boxes": BOX, "method": "countformer"}, "cannot use boxes"),
        ({"boxes": BOX, "k": 1, "negatives": BOX}, "cannot use negatives"),
        ({"boxes": BOX, "classes": {"a": BOX}}, "not both"),
        ({"boxes": BOX, "k": 0, "added": [(1, 2)]}, "cannot use added"),
        ({"boxes": BOX, "removed": [(1, 2, 3)]}, "list of"),
        ({"channel": 0}, "counted from 1"),
        ({"frame": "mean"}, "or 'max'"),
        ({"classes": {"a": BOX, "b": []}}, "'b' has no boxes"),
    ],
)
def test_bad_options_are_refused_before_the_photo_is_read(options, cause):
    with pytest.raises(counting.InputError, match=cause):
        counting.count("no such photo.jpg", **options)


def test_a_box_or_region_outside_the_photo_is_refused(coins):
    with pytest.raises(counting.InputError, match="outside the 384 x 303 photo"):
        counting.count(coins, [(400, 0, 450, 50)])
    with pytest.raises(counting.InputError, match="region lies outside"):
        counting.count(coins, BOX, region=[(400, 0), (500, 50)])


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=9,
)


@given(st.dictionaries(st.sampled_from(list(Options.model_fields)), anything, max_size=2))
def test_any_json_gives_a_request_or_an_input_error(options):
    with contextlib.suppress(counting.InputError):
        assert parse_options(**options).own_boxes.shape[1] == 4
