import json
import subprocess
import sys

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image
from safetensors.torch import load_file

from benchmarks import pictures
from counting.training import refined
from counting.training.artwork import Artwork
from counting.training.recipes import ANY_SIZE, MIXED
from counting.training.scenes import make_scene
from counting.training.targets import make_targets
from tests.conftest import COIN_BOXES, PILLS, write_fsc147


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A little artwork in place of the downloaded packages."""
    folder = tmp_path_factory.mktemp("cache")
    horse = np.dstack([skimage.data.coffee()[:328, :400], ~skimage.data.horse() * np.uint8(255)])[
        ::4, ::4
    ]
    for name, pixels in [
        ("emoji", horse),
        ("cutouts", horse[::-1]),
        ("photos", skimage.data.rocket()),
    ]:
        (folder / "artwork" / name / "one").mkdir(parents=True)
        Image.fromarray(pixels).save(folder / "artwork" / name / "one" / "one.webp")
    return folder


@pytest.mark.parametrize("recipe", [MIXED, ANY_SIZE])
def test_scenes_depend_only_on_their_seed_and_their_labels_fit(cache, recipe):
    art = Artwork.load(cache / "artwork")
    for number in range(12):
        scene, again, other = (make_scene(art, recipe, seed, number) for seed in (1, 1, 2))
        assert np.array_equal(scene.pixels, again.pixels)
        assert not np.array_equal(scene.pixels, other.pixels)
        points, boxes = scene.objects["point"], scene.objects["box"]
        assert (
            (boxes[:, :2] >= 0)
            & (boxes[:, :2] < points)
            & (points < boxes[:, 2:])
            & (boxes[:, 2:] <= 336)
        ).all()
        assert make_targets(scene.objects, (96, 96), 3.5).density.sum() == pytest.approx(
            len(points), rel=1e-3
        )


def test_an_interrupted_run_resumes_to_the_same_weights(
    command, counter, coins, cache, tmp_path, monkeypatch
):
    monkeypatch.setattr("counting.training.recipes.CHECKPOINT_EVERY", 2)
    arguments = "train", "refined", "--cache", cache, "--scenes=16", "--steps=4", "--out"
    assert command(*arguments, tmp_path / "whole")[0] == 0
    draws, draw = iter(range(3)), refined.draw_lessons

    def stop_at_the_fourth(*given, **named):
        if next(draws, None) is None:
            raise KeyboardInterrupt
        return draw(*given, **named)

    with monkeypatch.context() as patched:
        patched.setattr(refined, "draw_lessons", stop_at_the_fourth)
        assert command(*arguments, tmp_path / "resumed")[0] == 130
    assert "other settings" in command(*arguments, tmp_path / "resumed", "--seed=1")[2]
    assert command(*arguments, tmp_path / "resumed")[0] == 0
    whole, resumed = (
        load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "resumed")
    )
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert counter.count(coins, COIN_BOXES, weights=tmp_path / "whole").method == "refined"


def test_countformers_decoder_trains_on_generated_scenes(command, counter, coins, cache, tmp_path):
    assert (
        command(
            "train", "countformer", "--cache", cache, "--scenes=16", "--steps=2", "--out", tmp_path
        )[0]
        == 0
    )
    assert counter.count(coins, weights=tmp_path).count != counter.count(coins).count


def error_of(command, data, out, *options):
    return json.loads(command("evaluate", data, "--json", "--out", out, *options)[1])["mae"]


def test_fine_tuning_learns_a_users_labels(command, tmp_path):
    """The labels leave out pills of a slightly different shade, which the shipped head counts."""
    shades = PILLS[0], pictures.pill((0.85, 0.35, 0.25))
    data = write_fsc147(
        tmp_path / "data",
        [pictures.scatter((360, 340), 20, 46, shades, random_seed=seed) for seed in (1, 2)],
    )
    assert (
        command(
            "train",
            "refined",
            "--data",
            data,
            "--scenes=12",
            "--steps=40",
            "--rate=1e-3",
            "--out",
            tmp_path / "run",
        )[0]
        == 0
    )
    before = error_of(command, data, tmp_path / "before")
    assert error_of(command, data, tmp_path / "after", "--weights", tmp_path / "run") < before / 3


def test_the_papers_recipe_overfits_a_small_folder(command, tmp_path):
    data = write_fsc147(
        tmp_path / "data", [pictures.scatter((384, 384), many, 44, PILLS[:1]) for many in (6, 22)]
    )
    options = "--preset=paper", "--backbone=dinov2-small-reg", "--steps=60", "--rate=1e-4"
    assert (
        command("train", "countformer", "--data", data, *options, "--out", tmp_path / "run")[0] == 0
    )
    # No constant guess does better than 8.
    assert (
        error_of(
            command,
            data,
            tmp_path / "report",
            "--method=countformer",
            "--weights",
            tmp_path / "run",
        )
        < 5
    )


def test_inference_imports_neither_training_nor_gradio(coins):
    script = (
        f"import sys, counting; counting.count({str(coins)!r}, find_examples=True);"
        "print([name for name in sys.modules if name.startswith(('gradio', 'counting.training'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
