import sys

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving
from tests.support import COIN_BOXES


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = tmp_path_factory.mktemp("space")
    with serving(
        folder,
        [sys.executable, "-m", "tests.web.zerogpu_app"],
        GPU_LOG=str(folder / "calls"),
        SPACE_ID="someone/counting",
    ) as running:
        yield running


def test_every_method_works_and_cached_features_cost_no_quota(visit, space, coins, tmp_path):
    def calls():
        return [int(seconds) for seconds in (space.folder / "calls").read_text().split()]

    visitor = visit(space.url)
    assert (visitor.example("Coins"), len(calls())) == (24, 1)
    visitor.drag(44, 125, 102, 125)
    assert (visitor.count(), len(calls())) == (24, 1)

    visitor.press("Compare")
    visitor.page.get_by_label("CountFormer").check()
    visitor.page.get_by_label("dinov2-small", exact=True).uncheck()
    visitor.page.click("#compare-run")
    expect(visitor.page.locator("#panels b:not(:empty)")).to_have_count(3)
    assert len(calls()) == 3
    visitor.page.keyboard.press("Escape")

    (tmp_path / "copy.png").write_bytes(coins.read_bytes() + b"another file")
    visitor.page.set_input_files("#add-files", tmp_path / "copy.png")
    expect(visitor.page.locator("#cards b")).to_have_text(["24", "24"])
    assert max(calls()) <= 10


@pytest.mark.parametrize(
    ("name", "message"),
    [("quota", "exceeded your GPU quota. Sign in"), ("memory", "Ran out of memory")],
)
def test_running_out_says_so_and_loses_nothing(visit, space, coins, tmp_path, name, message):
    (path := tmp_path / f"{name}.png").write_bytes(coins.read_bytes() + name.encode())
    visitor = visit(space.url)
    visitor.upload(path)
    visitor.drag(*COIN_BOXES[0])
    expect(visitor.page.locator("#summary")).to_contain_text(message)
    assert len(visitor.boxes()) == 1
