import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks import pictures
from benchmarks.plain import PlainCountingDino, ellipse, plain_densities
from benchmarks.reference import reference_cases
from counting.methods.countingdino import densities, ellipse_coverage
from tests.support import COIN_BOXES, DATA, needs_data


@pytest.mark.parametrize(
    ("backbone", "boxes", "k", "authors"),
    [
        ("dinov2-small-reg", 3, 0, 27.64),
        ("dinov2-small-reg", 1, 0, 14.53),
        ("dinov2-small-reg", 3, 1, 39.85),
        ("dinov2-small-reg", 3, 2, 40.03),
        ("dinov2-small", 3, 0, 26.56),
        ("dinov2-large-reg", 3, 0, 24.4),
    ],
)
def test_coins_count_as_in_the_authors_code(counter, coins, backbone, boxes, k, authors):
    result = counter.count(coins, COIN_BOXES[:boxes], k=k, backbone=backbone)
    assert result.count == pytest.approx(authors, rel=0.02)
    assert (result.method, result.points) == ("countingdino", None)
    assert result.raw_density.sum() > result.density.sum() == pytest.approx(result.count)


def test_the_oracle_matches_the_authors_code(coins):
    plain = PlainCountingDino("dinov2-small-reg")
    assert plain.count(Image.open(coins), COIN_BOXES, 0) == pytest.approx(27.64, rel=0.001)


@needs_data
def test_the_other_reference_counts(counter):
    errors = [
        abs(
            counter.count(image, case["boxes"], backbone=case["backbone"], k=case["k"]).count
            / case["count"]
            - 1
        )
        for image, case in reference_cases(DATA)
        if not case["image"].startswith("skimage")
    ]
    assert len(errors) == 15
    assert np.median(errors) < 0.003
    assert max(errors) < 0.02


@given(st.integers(1, 70), st.integers(1, 70))
def test_ellipse_coverage_equals_sampling(height, width):
    assert torch.allclose(ellipse_coverage(height, width), ellipse(height, width))


spans = st.tuples(st.integers(0, 21), st.integers(3, 9))


@given(st.lists(st.tuples(spans, spans), min_size=1, max_size=3), st.booleans())
def test_fourier_matching_equals_the_plain_convolution(shapes, use_ellipse):
    features = torch.randn(30, 30, 5, generator=torch.Generator().manual_seed(1))
    boxes = [[x, y, x + width, y + height] for (x, width), (y, height) in shapes]
    expected = plain_densities(features.permute(2, 0, 1)[None], boxes, use_ellipse)[1]
    assert torch.allclose(densities(features, np.array(boxes), use_ellipse), expected, atol=1e-4)


def test_ablations_change_the_count(counter, coins):
    usual = counter.count(coins, COIN_BOXES, k=0)
    assert counter.count(coins, COIN_BOXES, k=0, threshold=False).count == pytest.approx(
        usual.raw_density.sum()
    )
    assert abs(counter.count(coins, COIN_BOXES, k=0, ellipse=False).count - usual.count) > 0.5


@pytest.mark.parametrize(
    "box", [(50, 50, 50.01, 50.01), (0, 0, 384, 303), (383, 302, 999, 999), (0, 100, 384, 101)]
)
def test_extreme_boxes_have_a_finite_count(counter, coins, box):
    assert 0 <= counter.count(coins, [box], k=0).count < 1e6


@pytest.mark.parametrize("method", ["countingdino", "refined"])
def test_blank_and_tiny_photos(counter, method):
    assert (
        counter.count(np.full((90, 70, 3), 128, np.uint8), [(5, 5, 20, 20)], method=method).count
        == 0
    )
    assert np.isfinite(
        counter.count(np.array([[0, 255]], np.uint8), [(0, 0, 1, 1)], method=method).count
    )


def test_the_blob_of_an_object_near_a_corner_lies_on_it(counter):
    picture = pictures.scatter(
        (600, 400), 1, 70, [pictures.pill((0.9, 0.2, 0.2))], places=np.array([(530, 70)])
    )
    result = counter.count(picture.pixels, picture.examples(), k=0)
    row, column = np.nonzero(result.density > 0.8 * result.density.max())
    corner, size = np.array(result.extent[:2]), np.subtract(result.extent[2:], result.extent[:2])
    centre = (
        corner + (np.array([column.mean(), row.mean()]) + 0.5) / result.density.shape[::-1] * size
    )
    assert np.abs(centre - (530, 70)).max() < 6


def test_a_changed_box_does_not_run_the_backbone_again(counter, coins, monkeypatch):
    counter.count(coins, COIN_BOXES, k=0)
    monkeypatch.delattr("counting.engine.context.ModelContext.encode")
    assert counter.count(coins, COIN_BOXES[:1], k=0).count == pytest.approx(14.53, rel=0.02)
