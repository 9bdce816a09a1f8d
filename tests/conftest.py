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
from tests.support import COIN_BOXES, PILLS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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


@pytest.fixture(scope="session")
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


@pytest.fixture
def command(capsys):
    """Run `counting ...`, and give its status, output and error output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
