"""The refined method: search a photo for each class, and make one detection of what is found."""

import math

import numpy as np
import torch
from torch.nn.functional import interpolate

from counting.core.detection import Detection, WeightsIdentity, compact
from counting.core.objects import Objects
from counting.core.options import BoxedPhoto, Options
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.methods.countformer.method import find_examples
from counting.methods.peaks import merged
from counting.methods.refined.confidence import clutter_of
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.search import NO_BOXES, Finding, Search
from counting.methods.refined.settings import Scale
from counting.methods.refined.views import cell_for

SPARE_SHARE, SPARE_CANDIDATES = 2, 150  # candidates for each counted one, and besides
FEW_EXAMPLES, MORE_EXAMPLES, CLEAR_ENOUGH = 3, 8, 0.02


def _without_the_faintest(objects: Objects) -> Objects:
    """Faint peaks are kept for corrections to raise, but only so many."""
    room = SPARE_SHARE * np.sum(objects["confidence"] >= 0.5) + SPARE_CANDIDATES
    rank = np.argsort(np.argsort(-objects["peak"], kind="stable"))
    return objects[(rank < room) | (objects["confidence"] >= 0.15)]


def _combine(photo: Photo, findings: list[Finding], options: Options) -> Detection:
    objects = merged([finding.objects for finding in findings], "confidence", 0.5)
    objects = _without_the_faintest(objects)
    objects = objects[np.lexsort(objects.points.T)]
    maps = [finding.densities for finding in findings]
    shape = max((one.shape[1:] for one in maps), key=torch.Size.numel)
    summed = sum(
        interpolate(one[None], shape, mode="area")[0] * one[0].numel() / shape.numel()
        for one in maps
    )
    density, raw = (compact(one.numpy()) for one in summed)  # type: ignore[union-attr]
    return Detection(
        objects=objects.standard(),
        looks=objects["looks"],
        density=density,
        raw_density=raw,
        extent=(0, 0, *photo.size),
        object_size=min(finding.side for finding in findings),
        region=None if all(finding.whole for finding in findings) else options.region,
        boxes=options.own_boxes.tolist(),
    )


def _head(options: Options, context: ModelContext) -> tuple[RefinedHead, WeightsIdentity]:
    return context.network(RefinedHead, options.method, options.weights, options.asked_backbone)


def expected_tiles(photo: Photo, options: Options) -> tuple[int, int]:
    scale, lender = Scale(), options.exemplars.photo if options.exemplars else photo
    classes = options.exemplars.classes if options.exemplars else options.own_classes
    cells = [
        cell_for(np.array(boxes), lender.size, scale).prod() for boxes in classes.values()
    ] or [100]
    grids = [math.prod(photo.size) / cell for cell in cells]
    seen = sum(grid * (1 + scale.looks_twice(grid, lender is not photo)) for grid in grids)
    windows = seen / (scale.window - scale.overlap) ** 2
    return math.ceil(windows) + 4, scale.window**2


def identify(options: Options, context: ModelContext) -> tuple[str, WeightsIdentity]:
    head, weights = _head(options, context)
    return head.backbone, weights


def _find(
    photo: Photo, options: Options, context: ModelContext, found: bool = False
) -> list[Finding]:
    head, weights = _head(options, context)
    examples = options.exemplars or BoxedPhoto(photo, options.own_classes, options.negatives)
    negatives = np.reshape(options.negatives, (-1, 4)) if options.exemplars else NO_BOXES
    corners = np.array(options.region)
    region = np.hstack([corners.min(0), corners.max(0)])[None] if options.region else None
    search = Search(
        photo, examples, negatives, region, head, weights.sha256, context, found
    ).zoomed()
    return [
        finding._replace(objects=finding.objects.with_columns(label=label))
        for label, name in enumerate(examples.classes)
        for finding in search.find_class(name)
    ]


def _with_found_examples(photo: Photo, options: Options, context: ModelContext) -> Detection:
    """With a few or, if that leaves doubt, with more: they show more variety, but may include strays."""
    if not (found := find_examples(photo, context, MORE_EXAMPLES).tolist()):
        note = "No objects were found. Draw a box around one."
        return Detection.of_nothing(photo.size, True, note)
    tries = []
    for many in sorted({min(FEW_EXAMPLES, len(found)), len(found)}):
        findings = _find(photo, asked := options.changed(boxes=found[:many]), context, True)
        clutter = clutter_of(Objects.join([finding.objects for finding in findings]))
        tries.append((clutter, many, findings, asked))
        if clutter < CLEAR_ENOUGH:
            break
    return _combine(photo, *min(tries)[2:])


def detect(photo: Photo, options: Options, context: ModelContext) -> Detection:
    if options.find_examples:
        return _with_found_examples(photo, options, context)
    return _combine(photo, _find(photo, options, context), options)
