"""Start the real app and drive it in Chromium. The tests and the benchmarks share this."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

ROOT = Path(__file__).parent.parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    folder: Path  # its temporary files, share links and log


@contextmanager
def serving(
    folder: Path,
    command: Sequence[str | Path] = (sys.executable, "app.py"),
    cwd: Path = ROOT,
    port: int = 0,
    **environment: str,
) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", port))
        port = probe.getsockname()[1]
    settings = {
        "GRADIO_SERVER_PORT": str(port),
        "COUNTING_DATA_DIR": str(folder),
        "TMPDIR": str(folder),
    }
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | settings | environment, stdout=output, stderr=output
        )
    try:
        for _ in range(1200):
            with suppress(OSError), urllib.request.urlopen(f"{url}/config"):
                break
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.1)
        yield Server(url, process.pid, folder)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


class Visitor:
    """Uses the page as a person does. Places are in pixels of the photo."""

    def __init__(self, page: Page, url: str) -> None:
        self.page = page
        page.goto(url)
        page.wait_for_selector("#counting")

    def upload(self, path: Path | list[Path]) -> None:
        self.page.set_input_files("#photo-file", path)
        self.await_photo()

    def example(self, title: str) -> float:
        self.page.locator("#examples button", has_text=title).click()
        self.await_photo()
        return self.count()

    def await_photo(self) -> None:
        expect(self.page.locator("#editor")).to_be_visible(timeout=120_000)
        expect(self.page.locator("#summary")).not_to_contain_text("Opening", timeout=120_000)
        expect(self.page.locator("#views .photo").first).to_be_visible(timeout=120_000)

    def on_screen(self, x: float, y: float) -> list[float]:
        """From where the browser has drawn the photo, not from the page's own arithmetic."""
        return self.page.evaluate(
            """([x, y]) => {
              const toScreen = document.querySelector("#views .photo").getScreenCTM();
              const point = new DOMPoint(x, y).matrixTransform(toScreen);
              return [point.x, point.y];
            }""",
            [x, y],
        )

    def drag(self, x1: float, y1: float, x2: float, y2: float) -> None:
        self.page.mouse.move(*self.on_screen(x1, y1))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(x2, y2), steps=3)
        self.page.mouse.up()

    def click(self, x: float, y: float) -> None:
        self.page.mouse.click(*self.on_screen(x, y))

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def count(self) -> float:
        """Wait for the count."""
        self.page.wait_for_function("/\\d/.test(document.querySelector('#count')?.textContent)")
        return float(self.page.inner_text("#count").replace(",", ""))

    def settle(self) -> None:
        """Wait until the browser's database has stored what the page has given it."""
        self.page.evaluate(
            "import('/counting/static/storage/saving.js').then((one) => one.saveNow())"
        )

    def reload(self) -> None:
        self.settle()
        self.page.reload()
        self.page.wait_for_selector("#counting")

    def boxes(self) -> list[list[float]]:
        return self.page.evaluate(
            """() => [...document.querySelectorAll("#views .viewport:first-child rect.line")]
              .map((one) => one.getBBox()).map((b) => [b.x, b.y, b.x + b.width, b.y + b.height])"""
        )

    def download(self, selector: str, folder: Path) -> Path:
        with self.page.expect_download() as started:
            self.page.click(selector)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def export(self, ending: str, folder: Path) -> Path:
        self.press("Export")
        path = self.download(f"[data-export='{ending}']", folder)
        self.page.keyboard.press("Escape")
        return path
