import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from benchmarks import pictures
from counting import Exemplars
from counting.evaluation.metrics import point_f1
from counting.training import recipes, refined
from counting.training.recipes import ANY_SIZE, MIXED, Run
from counting.training.scenes import generator
from counting.training.scenes.artwork import Artwork
from counting.training.scenes.generator import GeneratedScenes, make_scene
from counting.training.scenes.trades import TradeScenes
from counting.training.targets import make_targets
from tests.support import PILLS, trays, write_fsc147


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


def test_an_interrupted_run_resumes_to_the_same_weights(command, cache, tmp_path, monkeypatch):
    monkeypatch.setattr("counting.training.recipes.CHECKPOINT_EVERY", 2)
    arguments = "train", "refined", "--cache", cache, "--scenes=16", "--steps=4", "--out"
    assert command(*arguments, tmp_path / "whole")[0] == 0
    draws, draw = iter(range(3)), refined.draw_questions

    def stop_at_the_fourth(*given, **named):
        if next(draws, None) is None:
            raise KeyboardInterrupt
        return draw(*given, **named)

    with monkeypatch.context() as patched:
        patched.setattr(refined, "draw_questions", stop_at_the_fourth)
        assert command(*arguments, tmp_path / "resumed")[0] == 130
    assert "other settings" in command(*arguments, tmp_path / "resumed", "--seed=1")[2]
    assert command(*arguments, tmp_path / "resumed")[0] == 0
    whole, resumed = (
        load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "resumed")
    )
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert (
        load_file(tmp_path / "whole/checkpoint.safetensors")[
            "network/from_maps.1.num_batches_tracked"
        ]
        == 4
    )


def test_a_short_run_from_nothing_learns_to_count(command, counter, cache, tmp_path):
    data = write_fsc147(
        tmp_path / "data", [pictures.scatter((360, 340), 20, 46, random_seed=n) for n in (1, 2)]
    )
    options = (
        "--cache",
        cache,
        "--photos",
        data,
        "--scenes=48",
        "--steps=100",
        "--out",
        tmp_path / "run",
    )
    assert command("train", "refined", *options)[0] == 0
    unseen = pictures.scatter((360, 340), 14, 46, random_seed=3)
    result = counter.count(unseen.pixels, unseen.examples(), weights=tmp_path / "run")
    assert point_f1(result.points, unseen.points, 15) > 0.85


def test_changed_projects_are_trained_on_and_so_are_those_with_borrowed_boxes(
    command, counter, tmp_path
):
    (first, second), scenes = trays(tmp_path, (9, 12))
    examples = Exemplars(first, scenes[0].examples())
    arguments = (
        "train",
        "refined",
        "--data",
        tmp_path / "data",
        "--steps=2",
        "--scenes=9",
        "--out",
        tmp_path / "run",
    )
    weights = []
    for path in (second, first):
        counter.count(path, exemplars=examples).save(tmp_path / "data" / f"{path.stem}.counting")
        assert command(*arguments)[0] == 0
        weights.append(load_file(tmp_path / "run/weights.safetensors")["out.weight"].clone())
    assert not torch.equal(*weights)


def test_scenes_are_made_again_when_their_generator_changes(cache, tmp_path, monkeypatch):
    run = Run(tmp_path, cache)

    def first_scene(recipe):
        return run.encoded("changing", GeneratedScenes(0, 1, run.art, recipe), True)[
            0
        ].colours.clone()

    before = first_scene(MIXED)
    assert not torch.equal(before, first_scene(ANY_SIZE))
    monkeypatch.setattr(recipes, "_contents", lambda folder, pattern: [pattern == "scenes/*.py"])
    monkeypatch.setattr(
        generator, "photograph", lambda rng, picture, blur: np.zeros(picture.shape, np.uint8)
    )
    assert not first_scene(ANY_SIZE).any()


def test_trade_scenes_come_in_pairs_that_depend_only_on_their_seed(cache):
    scenes = TradeScenes(1, 24, Artwork.load(cache / "artwork"), 336)
    made = [scenes[number] for number in range(len(scenes))]
    assert [scene.boxes_back for scene in made] == [0, 1] * 12
    assert np.array_equal(made[5].pixels, scenes[5].pixels)
    assert any(not len(scene.objects) for scene in made[1::2])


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
            "--steps=70",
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
