"""What the windows around the examples say about a photo, against which each window is judged.

By itself, a window with no true object would promote whatever in it stands out.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from counting.methods.refined.similarity import (
    Examples,
    best_of,
    box_prototypes,
    by_tap,
    mean_cell,
    unit,
)

SURVEY_INPUTS = (
    "to_boxes",
    "to_boxes_over_usual",
    "to_found",
    "to_found_over_usual",
    "to_unwanted",
)


class Survey(NamedTuple):
    centre: Tensor  # (B, taps, 1, D): the mean feature
    boxes: Tensor  # (B, taps, K, D): each box's direction from the centre
    found: Tensor  # (B, taps, 1, D): that of all that was found
    usual: Tensor  # (2, B, taps, 1): the cosines of what was found, to the boxes and to `found`


def _cosines(cells: Tensor, boxes: Tensor, found: Tensor, roles: Tensor) -> tuple[Tensor, ...]:
    to_boxes = boxes.expand(len(cells), -1, -1, -1).contiguous() @ cells.mT
    to_unwanted = best_of(to_boxes, roles < 0) * (roles < 0).any(1)[:, None, None]
    return (
        best_of(to_boxes, roles > 0),
        (found.expand(len(cells), -1, -1, -1).contiguous() @ cells.mT)[:, :, 0],
        to_unwanted,
    )


def take_survey(features: Tensor, guess: Tensor, examples: Examples) -> Survey:
    """From (B, rows, columns, C) features and the first guess at their centres, as logits."""
    raw = by_tap(features)
    centre = mean_cell(raw)
    cells = unit(raw - centre)
    weights = guess.sigmoid().flatten(1)[:, None, None] ** 3 + 1e-9
    weights = (weights / weights.sum(-1, keepdim=True)).to(cells)
    boxes = normalize(box_prototypes(examples).to(cells) - centre, dim=-1)
    found = normalize(weights @ cells, dim=-1)
    cosines = torch.stack(_cosines(cells, boxes, found, examples.roles)[:2])
    return Survey(centre, boxes, found, (cosines * weights[:, :, 0]).sum(-1, keepdim=True))


def survey_maps(features: Tensor, survey: Survey, examples: Examples) -> dict[str, Tensor]:
    """Each of SURVEY_INPUTS as (B, taps, cells)."""
    cells = unit(by_tap(features) - survey.centre)
    to_boxes, to_found, to_unwanted = _cosines(cells, survey.boxes, survey.found, examples.roles)
    return {
        "to_boxes": to_boxes,
        "to_boxes_over_usual": 2 * (to_boxes - survey.usual[0]),
        "to_found": to_found,
        "to_found_over_usual": 2 * (to_found - survey.usual[1]),
        "to_unwanted": to_unwanted,
    }
