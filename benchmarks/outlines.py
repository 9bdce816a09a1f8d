"""The outliner against labelled masks and, with `--sam`, against the time of SAM 2.1 tiny.

python -m benchmarks.outlines FOLDER [--sam]. SAM needs the transformers package.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapely
import torch

import counting
from benchmarks import pictures
from counting.core.geometry import match_points, typical_side
from counting.drawing.masks import label_mask
from counting.evaluation.datasets import read_dataset

SAM = "facebook/sam2.1-hiera-tiny"
SAM_BATCH = 25
Masker = Callable[[np.ndarray, np.ndarray, float], list[np.ndarray]]


def load_sam() -> Masker:
    """For each point, the mask whose area is nearest that of a disc of the given side."""
    from transformers import Sam2Model, Sam2Processor

    model, processor = Sam2Model.from_pretrained(SAM).eval(), Sam2Processor.from_pretrained(SAM)

    @torch.inference_mode()
    def masks_at(pixels: np.ndarray, points: np.ndarray, side: float) -> list[np.ndarray]:
        given = processor(
            images=pixels, input_points=[points[:, None].tolist()], return_tensors="pt"
        )
        seen, masks = model.get_image_embeddings(given["pixel_values"]), []
        for batch in given["input_points"].split(SAM_BATCH, 1):
            logits = model(
                image_embeddings=seen, input_points=batch, multimask_output=True
            ).pred_masks
            for three in processor.post_process_masks(logits, given["original_sizes"])[0].numpy():
                areas = three.sum((1, 2)).clip(1)
                masks.append(
                    np.packbits(three[np.abs(np.log(areas / side**2 * 4 / np.pi)).argmin()])
                )
        return masks

    return masks_at


def accuracy(folder: Path) -> None:
    scores = defaultdict(list)
    for sample in read_dataset(folder, "test"):
        if (truth := sample.masks()) is None:
            continue
        result = counting.count(sample.path, sample.boxes[:3])
        ours, size = label_mask(result.outlines, result.size), result.count + 1
        shared = np.bincount(
            (truth * size + ours).ravel(), minlength=(len(sample.points) + 1) * size
        ).reshape(-1, size)
        for dot, label in (
            match_points(result.points, sample.points, typical_side(sample.boxes[:3]) / 2) + 1
        ):
            both, true_area = shared[label, dot], max(shared[label].sum(), 1)
            diameter = np.sqrt(shapely.Polygon(result.outlines[dot - 1]).area / true_area)
            scores[sample.group].append(
                (both / (true_area + shared[:, dot].sum() - both), abs(diameter - 1))
            )
    for group, pairs in scores.items():
        overlaps, errors = np.transpose(pairs)
        print(
            f"{group}: {len(pairs)} objects, IoU {overlaps.mean():.3f}, diameter off by {np.median(errors):.1%}"
        )


def speed(sam: Masker | None) -> None:
    picture = pictures.scatter((1600, 1600), 1000, 32)
    counting.count(picture.pixels[:300, :300], [(0, 0, 32, 32)]).outlines  # noqa: B018  loads the network
    result, began = counting.count(picture.pixels, picture.examples()), time.perf_counter()
    print(f"{len(result.outlines)} objects: {(ours := time.perf_counter() - began):.2f} s")
    if sam:
        began = time.perf_counter()
        sam(picture.pixels, result.points, 32)
        print(
            f"SAM: {(theirs := time.perf_counter() - began):.0f} s, {theirs / ours:.0f} times as long"
        )


if __name__ == "__main__":
    if Path(sys.argv[1]).is_dir():
        accuracy(Path(sys.argv[1]))
    speed(load_sam() if "--sam" in sys.argv else None)
