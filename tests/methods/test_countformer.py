import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from benchmarks import pictures
from benchmarks.harness import ROOT
from counting import InputError
from counting.engine.weight_files import locate_weights
from counting.engine.weights import save_network
from counting.methods.countformer.network import CountFormer
from tests.support import PILLS


@pytest.mark.parametrize("fixed_scale", [False, True])
def test_coins_without_boxes(counter, coins, fixed_scale):
    result = counter.count(coins, fixed_scale=fixed_scale)
    assert (result.method, result.points) == ("countformer", None)
    assert result.count == pytest.approx(24, rel=0.15)


@pytest.mark.parametrize("size", [(300, 900), (1100, 300)])
def test_windows_slide_on_both_axes(counter, size):
    picture = pictures.scatter(size, 45, 44)
    assert counter.count(picture.pixels).count == pytest.approx(45, rel=0.15)


def test_choosing_the_scale_helps_with_tiny_objects(counter):
    picture = pictures.scatter((1100, 900), 400, 20)
    chosen, fixed = (
        abs(counter.count(picture.pixels, fixed_scale=flag).count - 400) for flag in (False, True)
    )
    assert chosen < min(fixed, 50)


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((300, 400, 3), 200, np.uint8),
        np.random.default_rng(0).normal(128, 12, (400, 500, 3)).astype(np.uint8),
        np.tile(np.linspace(0, 255, 500).astype(np.uint8), (400, 1)),
        skimage.data.grass(),
    ],
    ids=["blank", "noise", "gradient", "grass"],
)
def test_nothing_to_count(counter, pixels):
    assert counter.count(pixels).count < 3


@pytest.mark.parametrize(
    "pixels",
    [
        pictures.scatter((400, 400), 1, 150, PILLS[:1]).pixels,
        skimage.data.chelsea(),
        skimage.data.coffee(),
    ],
    ids=["pill", "cat", "cup"],
)
def test_a_single_object_is_not_counted_by_its_parts(counter, pixels):
    assert counter.count(pixels).count < 4


@pytest.mark.parametrize("many", [1, 3])
def test_a_few_objects_are_not_taken_for_none(counter, many):
    picture = pictures.scatter((400, 400), many, 80, PILLS[:1])
    assert counter.count(picture.pixels).count == pytest.approx(many, abs=0.5)


def test_a_pair_of_glasses_counts_once(counter):
    places = np.array([(x, y) for x in (110, 290, 470) for y in range(90, 440, 80)])
    picture = pictures.scatter(
        (580, 500),
        15,
        120,
        [pictures.glasses],
        (220, 215, 205),
        turn=0.1,
        places=places,
        shadow=0.15,
    )
    assert counter.count(picture.pixels).count == pytest.approx(15, abs=4)


def test_found_examples_are_boxes_on_objects_and_give_dots(counter, coins, coin_result):
    result = counter.count(coins, find_examples=True)
    assert (result.method, result.count, len(result.boxes)) == ("refined", 24, 3)
    centres = (result.boxes[:, :2] + result.boxes[:, 2:]) / 2
    assert np.linalg.norm(centres[:, None] - coin_result.points, axis=2).min(1).max() < 10
    assert counter.count(coins, result.boxes).count == 24


def test_unusable_weights_never_give_a_count(counter, coins, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    save_network(
        CountFormer("dinov2-small-reg", 336, [8] * 4, True),
        "countformer",
        tmp_path / "new.safetensors",
        0,
    )
    save_file({"weight": np.zeros(3)}, tmp_path / "foreign.safetensors")
    (tmp_path / "model.pth").write_bytes(b"\x80\x04K\x01.")
    for weights, cause in [
        (tmp_path / "new.safetensors", "untrained"),
        (tmp_path / "foreign.safetensors", "not a weights file"),
        (tmp_path / "model.pth", "not a weights file"),
        (tmp_path / "missing.safetensors", "no weights"),
        (tmp_path, "no weights"),
        ("tests/mistyped", "no weights at tests/mistyped"),
        (locate_weights(None, "refined"), "for refined, not countformer"),
    ]:
        with pytest.raises(InputError, match=cause):
            counter.count(coins, weights=weights)


def test_weights_load_from_a_hub_repository(counter, coins, tmp_path, monkeypatch):
    repository = tmp_path / "models--someone--counter"
    for path, content in [
        ("refs/main", b"0" * 40),
        (
            f"snapshots/{'0' * 40}/weights.safetensors",
            locate_weights(None, "countformer").read_bytes(),
        ),
    ]:
        (repository / path).parent.mkdir(parents=True)
        (repository / path).write_bytes(content)
    shipped = counter.count(coins).count
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert counter.count(coins, weights="someone/counter").count == shipped
