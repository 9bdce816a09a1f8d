"""Sixteen clients and a thousand mixed requests, a tenth of them bad, against a local server.

python -m benchmarks.load [REQUESTS]
"""

import csv
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from benchmarks import pictures
from benchmarks.harness import serving
from benchmarks.memory import watching
from counting import count

CLIENTS, REQUESTS = 16, int(sys.argv[1]) if sys.argv[1:] else 1000


def main(folder: Path) -> None:
    # Each client's photo has its own count, so that a crossed answer shows.
    scenes = [
        pictures.scatter((420, 340), 5 + number, 50, random_seed=number)
        for number in range(CLIENTS)
    ]
    (folder / "broken.jpg").write_bytes(b"not a photo")
    mixes = []
    for number, scene in enumerate(scenes):
        Image.fromarray(scene.pixels).save(path := folder / f"{number}.jpg")
        boxes = scene.examples()
        mix = [{"boxes": boxes}] * 5 + [
            {"boxes": boxes, "region": [[0, 0], [210, 340]]},
            {},
            {"boxes": boxes, "k": 0},
        ]
        mixes.append([(options, round(count(path, **options).count, 3)) for options in mix])
    times: list[float] = []
    faults: list[str] = []
    start = threading.Barrier(CLIENTS)

    def ask(client: Client, number: int, turn: int) -> bool:
        """Whether the answer was right."""
        path, (options, expected) = folder / f"{number}.jpg", mixes[number][turn % 10 % 8]
        if turn % 10 == 9:
            bad = [
                {"image": handle_file(folder / "broken.jpg")},
                {"k": 9},
                {"boxes": [[1, 1, 1, 1]]},
            ][turn % 3]
            try:
                client.predict(**{"image": handle_file(path)} | bad, api_name="/count")
            except AppError as error:
                return any(cause in str(error) for cause in ("not a picture", "k must be", "flat"))
            return False
        if turn % 10 == 8:
            file = Path(
                client.predict(image=handle_file(path), format="csv", api_name="/export", **options)
            )
            return (
                int(next(csv.DictReader(file.read_text("utf-8-sig").splitlines()))["count"])
                == expected
            )
        if turn % 10 < 3:  # a photo that the server has not seen
            (fresh := folder / f"new-{number}.jpg").write_bytes(path.read_bytes() + os.urandom(8))
            path = fresh
        return (
            client.predict(image=handle_file(path), api_name="/count", **options)["count"]
            == expected
        )

    def visit(number: int) -> None:
        client = Client(server.url, verbose=False, download_files=folder / "downloads")
        start.wait()
        for turn in range(number, number + len(range(number, REQUESTS, CLIENTS))):
            began = time.perf_counter()
            try:
                if not ask(client, number, turn):
                    faults.append(f"client {number}, request {turn}: wrong answer")
            except AppError as error:
                faults.append(f"client {number}, request {turn}: {error}")
            times.append(time.perf_counter() - began)

    with (
        serving(folder) as server,
        watching(server.pid) as memory,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        began = time.perf_counter()
        list(pool.map(visit, range(CLIENTS)))
        print(
            f"{len(times)} requests in {time.perf_counter() - began:.0f} s; {len(faults)} faults",
            *faults[:5],
        )
        print("p50 {:.2f} s, p95 {:.2f} s".format(*np.percentile(times, [50, 95])))
        print(
            "peak memory in each fifth of the run, MB:",
            *(round(part.max()) for part in np.array_split(memory, 5)),
        )
        print(
            f"uploads on disk: {sum(path.stat().st_size for path in folder.glob('counting-*/*/*')) / 1e6:.1f} MB"
        )
    sys.exit(bool(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
