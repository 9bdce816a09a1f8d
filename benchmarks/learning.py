"""The time from a click to the dots that follow it, and of learning from two photos.

python -m benchmarks.learning
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from PIL import Image

import counting
from benchmarks import pictures
from benchmarks.harness import Visitor, chromium, serving

CLICKS = 5
# Resolves with the milliseconds from the mouse's release to the frame after learning's answer.
AWAIT_LEARNING = """() => { window.learnt = new Promise((done) => addEventListener("pointerup", () => {
  const began = performance.now();
  const finish = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
  new PerformanceObserver((list) => {
    if (list.getEntries().some((one) => one.name.endsWith("/learn"))) setTimeout(finish, 5);
  }).observe({ type: "resource" });
}, { once: true, capture: true })); }"""


def clicks(visitor: Visitor, folder: Path, many: int, side: int) -> None:
    picture = pictures.scatter((side, side), many, 20)
    result, in_python, on_page = counting.count(picture.pixels, picture.examples()), [], []
    result.save(project := folder / f"{many}.counting")
    visitor.upload(project)
    visitor.page.wait_for_selector(f"#count:text-is('{result.count:,}')")
    visitor.press("Fix dots")
    for point in result.points[:: many // CLICKS][:CLICKS]:
        began = time.perf_counter()
        result = result.corrected(removed=[point])
        in_python.append((time.perf_counter() - began) * 1000)
        visitor.page.evaluate(AWAIT_LEARNING)
        visitor.click(*point)
        on_page.append(visitor.page.evaluate("window.learnt"))
    print(
        f"{many} objects: {median(in_python):.0f} ms in Python, {median(on_page):.0f} ms on the page"
    )


def teaching(folder: Path) -> None:
    labelled = []
    for seed in (1, 2):
        picture = pictures.scatter((1280, 960), 300, 36, random_seed=seed)
        Image.fromarray(picture.pixels).save(path := folder / f"{seed}.png")
        labelled.append((path, picture.examples(), picture.points))
    began = time.perf_counter()
    counting.Exemplars.learn(labelled)
    print(
        f"two photos of 300 objects, counted and learnt from: {time.perf_counter() - began:.1f} s"
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as server,
        chromium() as browser,
    ):
        for objects, pixels in (1000, 1000), (5000, 2200):
            clicks(Visitor(browser.new_page(), server.url), Path(scratch), objects, pixels)
        teaching(Path(scratch))
