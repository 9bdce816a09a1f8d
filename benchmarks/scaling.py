"""How the command's time and memory grow with a photo's area, and with a folder's length.

python -m benchmarks.scaling [large_photos] [folder_of_trays] [resumed_run]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import pictures
from benchmarks.memory import watching
from counting.io.files import file_stamp

TRAYS, ROWS = 300, 100_000


def run(source: Path, picture: pictures.Picture, *options: Any) -> tuple[list[dict], list[float]]:
    """The rows that `counting count` prints, and its memory over time."""
    boxes = [f"--box={','.join(map(str, box))}" for box in picture.examples()]
    command = [sys.executable, "-m", "counting", "count", source, *boxes, "--json", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as process,
        watching(process.pid, with_workers=True) as memory,
    ):
        return [json.loads(line) for line in process.communicate()[0].splitlines()], memory


def large_photos(folder: Path) -> None:
    for size, many in ((1897, 1265), 500), ((6000, 4000), 5000):
        picture = pictures.scatter(size, many, 20)
        Image.fromarray(picture.pixels).save(folder / "large.jpg", quality=90)
        (row,), memory = run(folder / "large.jpg", picture)
        print(
            f"{size}: {row['count']} of {many} in {row['seconds']:.1f} s, {max(memory):.0f} MB",
            flush=True,
        )

    picture = pictures.scatter((1280, 720), 60, 80)
    Image.fromarray(picture.pixels).save(folder / "usual.jpg")
    for k in (2, 3):
        print(
            f"CountingDINO, k = {k}: {max(run(folder / 'usual.jpg', picture, f'-k{k}')[1]):.0f} MB",
            flush=True,
        )


def folder_of_trays(folder: Path) -> None:
    (batch := folder / "batch").mkdir()
    for number in range(TRAYS):
        picture = pictures.scatter((300 + number % 97, 260), 6, 60, random_seed=number)
        Image.fromarray(picture.pixels).save(last := batch / f"{number}.jpg")
    for name, options in ("One process", ["--workers=1"]), ("Every core", []):
        began, out = time.perf_counter(), folder / name
        rows, memory = run(batch, picture, "--examples", last, "--out", out, *options)
        print(
            f"{name}: {sum(row['count'] == 6 for row in rows)} of {TRAYS} photos exact,",
            f"{TRAYS / (time.perf_counter() - began):.1f} a second; MB in each fifth:",
            *(round(part.max()) for part in np.array_split(memory, 5)),
            flush=True,
        )


def resumed_run(folder: Path) -> None:
    """Its journal is one real row, repeated for empty files."""
    photos, out, picture = folder / "many", folder / "resumed", pictures.scatter((300, 260), 6, 60)
    photos.mkdir()
    Image.fromarray(picture.pixels).save(first := photos / "!.jpg")
    run(photos, picture, "--examples", first, "--out", out)
    journal = out / "journal.jsonl"
    row = json.loads(journal.read_text().splitlines()[1])[1]
    with journal.open("a") as file:
        for name in (f"{number}.jpg" for number in range(ROWS)):
            for path in photos / name, out / f"{name}.jpg":
                path.touch()
            stamped = row | {"image": name, "stamp": file_stamp(photos / name)}
            print(json.dumps([name, stamped]), file=file)
    (out / "!.jpg.jpg").unlink()
    began = time.time()
    rows, memory = run(photos, picture, "--examples", first, "--out", out)
    print(
        f"Resuming {len(rows):,} rows: the next photo is done after",
        f"{(out / '!.jpg.jpg').stat().st_mtime - began:.1f} s, and the run after",
        f"{time.time() - began:.1f} s; {max(memory):.0f} MB",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in large_photos, folder_of_trays, resumed_run:
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
