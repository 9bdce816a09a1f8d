"""Both CountingDINO implementations against counts from the authors' code.

python -m benchmarks.reference FOLDER, where FOLDER holds reference_counts.json and its photos.
"""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from PIL import Image

import counting
from benchmarks.plain import PlainCountingDino


def reference_cases(folder: Path) -> Iterator[tuple[Image.Image, dict[str, Any]]]:
    for case in json.loads((folder / "reference_counts.json").read_text()):
        coins = case["image"].startswith("skimage")
        yield (
            Image.fromarray(skimage.data.coins()) if coins else Image.open(folder / case["image"]),
            case,
        )


def main(folder: Path) -> None:
    plain, errors = cache(PlainCountingDino), []
    for image, case in reference_cases(folder):
        boxes, backbone, k = case["boxes"], case["backbone"], case["k"]
        counts = (
            plain(backbone).count(image, boxes, k),
            counting.count(image, boxes, backbone=backbone, k=k).count,
        )
        errors.append(np.abs(np.divide(counts, case["count"]) - 1))
        print(case["image"], backbone, k, case["count"], *np.round(counts, 2), flush=True)
    for name, column in zip(("plain", "fast"), np.transpose(errors), strict=True):
        print(f"{name}: median {np.median(column):.3%}, worst {column.max():.3%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
