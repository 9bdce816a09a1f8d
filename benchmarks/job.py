"""A job of many photos on the page: counting, stepping, learning, exporting and reloading.

python -m benchmarks.job [PHOTOS], by default 500.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

import counting
from benchmarks import pictures
from benchmarks.harness import Visitor, chromium, serving

STEPS, PAUSE_MS = 12, 700
# The milliseconds from an arrow key to the frame that shows the next photo.
STEP = """() => new Promise((done) => {
  const shown = () => document.querySelector("#views .photo").getAttribute("href");
  const [began, before] = [performance.now(), shown()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  const look = async () => {
    if (!shown() || shown() === before) return requestAnimationFrame(look);
    await Object.assign(new Image(), { src: shown() }).decode();
    requestAnimationFrame(() => done(performance.now() - began));
  };
  look();
})"""
LEARNT = """() => import("/counting/static/network/learner.js").then(({ learning }) => new Promise(
  (done) => setInterval(() => learning.running || done(), 50)))"""


@contextmanager
def timing(what: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - began:.1f} s", flush=True)


def main(folder: Path, many: int) -> None:
    scenes = [pictures.scatter((1280, 960), 20 + 2 * n, 110, random_seed=n) for n in range(10)]
    paths = [folder / f"{number:03}.jpg" for number in range(many)]
    for number, path in enumerate(paths):
        Image.fromarray(scenes[number % 10].pixels).save(path, comment=str(number))
    examples = counting.Exemplars(paths[0], scenes[0].examples(many=1))
    counting.count(paths[1], exemplars=examples)
    with timing("A tenth of them, counted in Python"):
        for path in paths[-many // 10 :]:
            counting.count(path, exemplars=examples)

    with serving(folder) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.set_default_timeout(3_000_000)
        visitor, finished = Visitor(page, server.url), f"#job-summary:text-is('in {many} photos')"

        def step(when: str) -> None:
            times = [page.wait_for_timeout(PAUSE_MS) or page.evaluate(STEP) for _ in range(STEPS)]
            print(f"Next photo, {when}: {np.median(times):.0f} ms, at worst {max(times):.0f} ms")

        with timing(f"Open {many} photos"):
            visitor.upload(paths)
        with timing("Count them"):
            visitor.drag(*scenes[0].examples()[0])
            page.wait_for_selector("#cards button:nth-child(30) b:text-matches('[0-9]')")
            step("while counting")
            page.wait_for_selector(finished)
        true = sum(len(scenes[number % 10].points) for number in range(many))
        print(f"{page.inner_text('#job-total')} of {true:,} objects")
        step("afterwards")
        with timing("Check one, and let the rest learn"):
            page.click("#checked")
            page.evaluate(LEARNT)
        with timing("Show the table"):
            visitor.press("Table")
            page.wait_for_selector(f"#table tbody tr:nth-child({many})")
        with timing("Download it"):
            visitor.download("#table-dialog [data-saves-table]", folder)
        page.keyboard.press("Escape")
        for ending in "counting", "xlsx":
            with timing(f"Export {ending}"):
                visitor.export(ending, folder)
        with timing("Reload"):
            visitor.reload()
            page.wait_for_selector(finished)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 500)
