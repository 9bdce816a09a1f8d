"""What the windows around the examples say about a photo, against which each window is judged.

By itself, a window with no true object would promote whatever in it stands out.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from counting.methods.refined.similarity import (
    Cells,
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
    axes: (
        Tensor  # (B, taps, K + 1, D): each box's direction from it, and that of all that was found
    )
    usual: Tensor  # (2, B, taps, 1): the cosines of what was found, to the boxes and to itself


def _to_boxes_and_found(cosines: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
    """From the cosines to each box and, last, to what was found."""
    return best_of(cosines[:, :, :-1], roles > 0), cosines[:, :, -1]


def take_survey(features: Tensor, guess: Tensor, examples: Examples) -> Survey:
    """From (B, rows, columns, C) features and the first guess at their centres, as logits."""
    raw = by_tap(features)
    centre = mean_cell(raw)
    cells = unit(raw - centre)
    weights = guess.sigmoid().flatten(1)[:, None, None] ** 3 + 1e-9
    weights = (weights / weights.sum(-1, keepdim=True)).to(cells)
    boxes = normalize(box_prototypes(examples).to(cells) - centre, dim=-1)
    found = normalize(weights @ cells, dim=-1)
    axes = torch.cat([boxes, found], 2)
    cosines = torch.stack(_to_boxes_and_found(axes @ cells.mT, examples.roles))
    return Survey(centre, axes, (cosines * weights[:, :, 0]).sum(-1, keepdim=True))


def survey_maps(cells: Cells, survey: Survey, examples: Examples) -> dict[str, Tensor]:
    """Each of SURVEY_INPUTS as (B, taps, cells)."""
    cosines, unwanted = cells.along(survey.axes, survey.centre), examples.roles < 0
    to_boxes, to_found = _to_boxes_and_found(cosines, examples.roles)
    return {
        "to_boxes": to_boxes,
        "to_boxes_over_usual": 2 * (to_boxes - survey.usual[0]),
        "to_found": to_found,
        "to_found_over_usual": 2 * (to_found - survey.usual[1]),
        "to_unwanted": best_of(cosines[:, :, :-1], unwanted) * unwanted.any(1)[:, None, None],
    }
