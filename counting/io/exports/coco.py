"""COCO JSON. Each dot is a keypoint, with a rough box for tools that need one."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from counting.core.errors import InputError
from counting.core.tally import Tally
from counting.io.contents import JobContents


def _annotations(tally: Tally) -> Iterator[dict[str, Any]]:
    if (objects := tally.objects) is None:
        raise InputError("COCO needs dots, and this method gives an estimate. Count with Refined.")
    first, last = (
        np.clip(objects.points + sign * objects.sides / 2, 0, tally.size) for sign in (-1, 1)
    )
    boxes = np.hstack([first, last - first]).round(2).tolist()
    for box, (x, y, label, score) in zip(
        boxes, objects.rows("x", "y", "label", "confidence"), strict=True
    ):
        yield {
            "category_id": label + 1, "iscrowd": 0, "bbox": box, "area": round(box[2] * box[3], 2),
            "keypoints": [round(x, 2), round(y, 2), 2], "num_keypoints": 1, "score": score,
        }  # fmt: skip


def coco_json(job: JobContents) -> bytes:
    """Photos without a count are left out, as an image with no annotations would mean none."""
    tallies = [tally for tally in job.tallies() if tally.is_counted] or job.tallies()
    images = dict(enumerate(tallies, 1))
    annotations = [
        one | {"image_id": n} for n, tally in images.items() for one in _annotations(tally)
    ]
    return json.dumps({
        "info": {"description": "Exported by Counting"},
        "licenses": [],
        "images": [
            {"id": n, "file_name": tally.entry.name, "width": tally.size[0], "height": tally.size[1]}
            for n, tally in images.items()
        ],
        "categories": [
            {"id": n, "name": name, "supercategory": "object", "keypoints": ["centre"], "skeleton": []}
            for n, name in enumerate(job.record.classes, 1)
        ],
        "annotations": [{"id": n} | one for n, one in enumerate(annotations, 1)],
    }).encode()  # fmt: skip
