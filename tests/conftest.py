import json
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from hypothesis import settings
from PIL import Image

import counting
from benchmarks import pictures
from benchmarks.harness import serving
from counting.cli import main
from counting.counter import shared_counter

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

COIN_BOXES = [[305, 16, 365, 72], [21, 105, 67, 146], [18, 233, 75, 289]]
COIN_ARGUMENTS = [f"--box={','.join(map(str, box))}" for box in COIN_BOXES]
DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation photos are absent")
PILLS = pictures.pill((0.85, 0.2, 0.2)), pictures.pill((0.95, 0.85, 0.3))


@pytest.fixture(scope="session")
def counter():
    return shared_counter()


@pytest.fixture(scope="session")
def coins(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "coins.png"
    Image.fromarray(skimage.data.coins()).save(path)
    return path


@pytest.fixture(scope="session")
def coin_result(coins):
    return counting.count(coins, COIN_BOXES)


@pytest.fixture(scope="session")
def two_colours():
    return pictures.scatter((640, 480), 40, 56, PILLS, random_seed=5)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in (running.folder / "server.log").read_text()


@pytest.fixture
def command(capsys):
    """Run `counting ...`, and give its status, output and error output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def saved(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture.pixels).save(path)
    return path


def write_fsc147(folder, scenes):
    """A data set in FSC-147's layout, with every picture in every split."""
    annotations = {}
    for number, scene in enumerate(scenes):
        saved(scene, folder / "images_384_VarV2" / f"{number}.png")
        corners = np.array(scene.examples())[:, [[0, 1], [0, 3], [2, 3], [2, 1]]]
        points = scene.points[scene.kinds == 0]
        annotations[f"{number}.png"] = {
            "box_examples_coordinates": corners.tolist(),
            "points": points.tolist(),
        }
    (folder / "annotation_FSC147_384.json").write_text(json.dumps(annotations))
    splits = {split: list(annotations) for split in ("train", "val", "test")}
    (folder / "Train_Test_Val_FSC_147.json").write_text(json.dumps(splits))
    return folder
