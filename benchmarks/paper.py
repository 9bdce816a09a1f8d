"""Each method against the plain CountingDINO, in one run, on the best device that there is.

python -m benchmarks.paper [BACKBONE...]
"""

import sys
import time
from collections.abc import Callable
from itertools import count
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import pictures
from benchmarks.plain import PlainCountingDino
from counting import Counter
from counting.core.backbones import DEFAULT_BACKBONE

PICTURE = pictures.scatter((1280, 720), 60, 80)
_edits = count()


def unseen() -> np.ndarray:
    """The picture with a pixel changed, so that no cache knows it."""
    pixels = PICTURE.pixels.copy()
    pixels[0, 0, :2] = divmod(next(_edits), 256)
    return pixels


def seconds(work: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


def measure(counter: Counter, backbone: str) -> None:
    device, boxes = counter.runtime.device.type, PICTURE.examples()
    plain, few, many = (
        PlainCountingDino(backbone, device),
        *((1, 5) if device == "cpu" else (9, 25)),
    )

    def ours(repeats: int, **options: Any) -> float:
        return seconds(lambda: counter.count(unseen(), **options), repeats)

    plain.count(Image.fromarray(unseen()), boxes, 0)
    ours(1, boxes=boxes, backbone=backbone, k=0)
    baseline = seconds(lambda: plain.count(Image.fromarray(unseen()), boxes, 2), few)
    times = {"plain CountingDINO, k = 2": baseline}
    for k in (2, 1, 0):
        times[f"CountingDINO, k = {k}"] = ours(
            few if k else many, boxes=boxes, backbone=backbone, k=k
        )
    counter.count(PICTURE.pixels, boxes, backbone=backbone, k=1)
    moved = iter(PICTURE.boxes)
    times["CountingDINO, k = 1, after a box change"] = seconds(
        lambda: counter.count(PICTURE.pixels, [*boxes[1:], next(moved)], backbone=backbone, k=1),
        many,
    )
    if backbone == DEFAULT_BACKBONE:
        times |= {"refined": ours(many, boxes=boxes), "CountFormer": ours(many)}
    print(f"\n| {backbone} on {device} | ms | times quicker |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken * 1000:,.0f} | {baseline / taken:.1f} |")


if __name__ == "__main__":
    for name in sys.argv[1:] or [DEFAULT_BACKBONE]:
        measure(Counter(), name)
