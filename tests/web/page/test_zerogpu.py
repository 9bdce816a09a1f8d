import json
import sys
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving
from tests.support import COIN_BOXES, standing_in, trays


class StandInScheduler(BaseHTTPRequestHandler):
    """Answers as ZeroGPU's does, and keeps each call's declared seconds in `server.calls`."""

    def do_POST(self):
        address, status, reply = urlparse(self.path), 200, {}
        if address.path == "/schedule" and self.server.exhausted:
            status, reply = 429, {"left": 0, "wait": 3600}
        elif address.path == "/schedule":
            self.server.calls.append(int(parse_qs(address.query)["durationSeconds"][0]))
            reply = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "none", "allowToken": "token"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = tmp_path_factory.mktemp("space")
    (folder / "cgroup").write_text("1:devices:/space\n0::/space\n")
    with standing_in(StandInScheduler) as scheduler:
        settings = {
            "SPACE_ID": "someone/counting",
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": scheduler.url,
            "ZEROGPU_OFFLOAD_DIR": str(folder / "tensors"),
            "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(folder / "nothing/*"),
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(folder / "cgroup"),
        }
        with serving(
            folder, [sys.executable, "-m", "tests.web.zerogpu_app"], **settings
        ) as running:
            scheduler.app = running
            yield scheduler


@pytest.fixture
def on_the_space(visit, space):
    space.calls, space.exhausted = [], False
    return visit(space.app.url)


def test_boxes_in_quick_succession_a_comparison_and_a_group_are_one_call_each(
    on_the_space, space, coins, tmp_path
):
    visitor, page = on_the_space, on_the_space.page
    visitor.upload(coins)
    for box in COIN_BOXES:
        visitor.drag(*box)
        page.wait_for_timeout(500)
    assert (visitor.count(), len(space.calls)) == (24, 1)
    visitor.drag(44, 125, 102, 125)
    visitor.press("Fix dots")
    visitor.click(130, 90)
    visitor.press("Measure sizes")
    expect(page.locator("#sizes")).to_contain_text("Mean")
    assert (visitor.count(), len(space.calls)) == (25, 1)

    visitor.press("Compare")
    page.get_by_label("CountFormer").check()
    page.get_by_label("dinov2-small", exact=True).uncheck()
    page.click("#compare-run")
    expect(page.locator("#panels b:not(:empty)")).to_have_count(3)
    page.keyboard.press("Escape")
    assert len(space.calls) == 2

    paths, scenes = trays(tmp_path)
    visitor.upload(paths)
    expect(page.locator("#cards b")).to_have_count(3)
    visitor.await_photo()
    visitor.drag(*scenes[0].examples()[0])
    expect(page.locator("#cards b")).to_have_text(["9", "12", "15"])
    assert (len(space.calls), max(space.calls) <= 10) == (3, True)


@pytest.mark.parametrize(
    ("name", "message"), [("quota", "GPU limit"), ("memory", "Ran out of memory")]
)
def test_running_out_says_so_and_loses_nothing(on_the_space, space, coins, tmp_path, name, message):
    (path := tmp_path / f"{name}.png").write_bytes(coins.read_bytes() + name.encode())
    space.exhausted = name == "quota"
    on_the_space.upload(path)
    on_the_space.drag(*COIN_BOXES[0])
    expect(on_the_space.page.locator("#summary")).to_contain_text(message)
    assert len(on_the_space.boxes()) == 1


def test_in_a_tall_frame_a_dialog_opens_on_screen_with_a_link_to_the_hubs_page(visit, space):
    space.exhausted, phone = False, {"width": 390, "height": 780}
    host = visit(space.app.url, viewport=phone, screen=phone).page
    host.goto(f"{space.app.url}/robots.txt")
    host.set_content(
        f"<iframe src='{space.app.url}/?example=coins' width=370 height=1700></iframe>"
    )
    frame = host.frame_locator("iframe")
    expect(frame.locator("#count")).to_have_text("24")
    frame.locator("#show-share").click()
    expect(frame.get_by_label("Link")).to_be_in_viewport()
    assert (
        frame.get_by_label("Link")
        .input_value()
        .startswith("https://huggingface.co/spaces/someone/counting?example=")
    )
