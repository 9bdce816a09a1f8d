"""How the command's time and memory grow with a photo's area, and with a folder's length.

python -m benchmarks.scaling
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import pictures
from benchmarks.memory import watching


def run(source: Path, picture: pictures.Picture, *options: Any) -> tuple[list[dict], list[float]]:
    """The rows that `counting count` prints, and its memory over time."""
    boxes = [f"--box={','.join(map(str, box))}" for box in picture.examples()]
    command = [sys.executable, "-m", "counting", "count", source, *boxes, "--json", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as process,
        watching(process.pid) as memory,
    ):
        return [json.loads(line) for line in process.communicate()[0].splitlines()], memory


def main(folder: Path) -> None:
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

    (batch := folder / "batch").mkdir()
    for number in range(1000):
        picture = pictures.scatter((300 + number % 97, 260), 6, 60, random_seed=number)
        Image.fromarray(picture.pixels).save(batch / f"{number}.jpg")
    rows, memory = run(batch, picture, "--examples", batch / "999.jpg", "--out", folder / "out")
    right = sum(row["count"] == 6 for row in rows)
    print(
        f"{right} of 1,000 photos exact; MB in each fifth:",
        *(round(part.max()) for part in np.array_split(memory, 5)),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
