"""COCO JSON. Each object has its outline, its box, and its dot as a keypoint."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.exports.shapes import polygons_of


def _annotations(tally: Tally) -> Iterator[dict[str, Any]]:
    polygons = polygons_of(tally)
    rows = tally.objects.rows("x", "y", "label", "confidence") if tally.objects else ()
    for polygon, (x, y, label, score) in zip(polygons, rows, strict=True):
        yield {
            "category_id": label + 1, "iscrowd": 0, "segmentation": [polygon.ravel().tolist()],
            "bbox": np.concatenate([polygon.min(0), np.ptp(polygon, axis=0)]).round(2).tolist(),
            "area": round(shapely.Polygon(polygon).area, 2),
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
            {"id": n, "file_name": tally.entry.name, "notes": tally.notes}
            | {"width": tally.size[0], "height": tally.size[1]}
            for n, tally in images.items()
        ],
        "categories": [
            {"id": n, "name": name, "supercategory": "object", "keypoints": ["centre"], "skeleton": []}
            for n, name in enumerate(job.record.classes, 1)
        ],
        "annotations": [{"id": n} | one for n, one in enumerate(annotations, 1)],
    }).encode()  # fmt: skip
