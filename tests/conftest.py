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


@pytest.fixture
def command(capsys):
    """Run `counting ...`, and give its status, output and error output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
