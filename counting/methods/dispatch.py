"""Run the method that the options name, with the steps that all methods share."""

from importlib import import_module

import numpy as np

from counting.core.detection import Detection
from counting.core.geometry import box_sides
from counting.core.options import Options
from counting.core.photo import Photo
from counting.engine.context import ModelContext

WILD_RATIO = 8  # of the largest box's side to the smallest's


def _box_notes(photo: Photo, options: Options) -> list[str]:
    notes = []
    for boxes in map(np.array, options.own_classes.values()):
        sides = np.sqrt(box_sides(boxes).prod(1))
        if sides.max() > WILD_RATIO * sides.min():
            notes.append(
                f"The boxes differ wildly in size, from {sides.min():.0f} to {sides.max():.0f} px. "
                "A box is two corners (x1, y1, x2, y2), not a corner, a width and a height."
            )
        for number in np.flatnonzero([photo.is_bare(box) for box in boxes])[:1]:
            corners = ", ".join(f"{value:.0f}" for value in boxes[number])
            notes.append(f"The box ({corners}) seems to hold only noise or bare ground.")
    return notes


def expected_tiles(photo: Photo, options: Options) -> tuple[int, int]:
    """About how many pieces of how many cells the backbone will be given."""
    return import_module(options.spec.module).expected_tiles(photo, options)


def detect(photo: Photo, options: Options, context: ModelContext) -> Detection:
    boxes = list(map(tuple, options.own_boxes.tolist()))
    method = import_module(options.spec.module)
    backbone, weights = method.identify(options, context)
    if photo.is_blank:
        found = Detection.of_nothing(photo.size, options.spec.gives_dots, "The photo is blank.")
    else:
        found = method.detect(photo, options, context)
        found = found.changed(notes=_box_notes(photo, options) + found.notes)
    return found.changed(backbone=backbone, weights=weights, boxes=found.boxes or boxes)
