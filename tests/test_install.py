"""Counting as people install it, run outside the checkout. Only its dependencies are borrowed."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request

import pytest
from gradio_client import Client, handle_file

from benchmarks.harness import ROOT, serving
from tests.support import COIN_ARGUMENTS, COIN_BOXES

LIBRARIES = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
PYTHON = sys.executable, "-S"  # which keeps the checkout's editable install out of sight


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "-q", "--no-deps"], check=True)


def wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is no clone")
    return f"git+{ROOT.as_uri()}"


def install(source, folder):
    """The command, and the environment that it needs."""
    pip("install", "--target", folder / "site", source)
    return [*PYTHON, folder / "site/bin/counting"], {
        "PYTHONPATH": f"{folder / 'site'}{os.pathsep}{LIBRARIES}"
    }


def assert_serves_and_counts(server, coins):
    for file in "static/main.js", "examples/coins.png":
        assert urllib.request.urlopen(f"{server.url}/counting/{file}").read()
    client = Client(server.url, verbose=False)
    assert (
        client.predict(image=handle_file(coins), boxes=COIN_BOXES, api_name="/count")["count"] == 24
    )


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_counts_and_serves(source, coins, tmp_path):
    counting, settings = install(source(tmp_path), tmp_path)
    printed = subprocess.check_output(
        [*counting, "count", coins, *COIN_ARGUMENTS, "--json"],
        env=os.environ | settings,
        cwd=tmp_path,
    )
    assert json.loads(printed)["count"] == 24
    with serving(tmp_path, [*counting, "serve"], tmp_path, **settings) as server:
        assert_serves_and_counts(server, coins)
    assert server.url in (tmp_path / "server.log").read_text()


def test_an_install_stages_a_space_that_counts(coins, tmp_path):
    counting, settings = install(ROOT, tmp_path)
    staging = [*counting, "deploy", "me/count", "--dry-run", "staged"]
    subprocess.run(staging, check=True, env=os.environ | settings, cwd=tmp_path)
    with serving(tmp_path, [*PYTHON, "app.py"], tmp_path / "staged", PYTHONPATH=LIBRARIES) as space:
        assert_serves_and_counts(space, coins)
