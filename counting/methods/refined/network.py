"""The refined method's head: similarity maps in, a centre heat map, density and size out."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pixel_shuffle, pixel_unshuffle

from counting.core.backbones import TAPS
from counting.methods.refined.settings import Scale, Thresholds
from counting.methods.refined.similarity import (
    PLAIN_INPUTS,
    TAP_INPUTS,
    Cells,
    Examples,
    similarity_maps,
)
from counting.methods.refined.survey import SURVEY_INPUTS, Survey, survey_maps

# The head's outputs and their channels. Centres have four, for twice the resolution each way.
OUTPUTS = {"centres": 4, "density": 1, "log_size": 1}
FIRST_BIASES = {"centres": -3.0, "density": -1.0, "log_size": 1.0}
DENSITY_GAIN = 30  # keeps the density output near 1


class Prediction(NamedTuple):
    centres: Tensor  # (B, 4 * rows, 4 * columns) logits
    density: Tensor  # (B, 2 * rows, 2 * columns) objects per cell
    log_size: Tensor  # like density: log of the object's geometric-mean side in feature cells
    hidden: Tensor  # (B, width, rows, columns): what the outputs were read from


class Glance(NamedTuple):
    """What the head makes of windows by themselves."""

    hidden: Tensor  # (B, width, rows, columns)
    cells: Cells
    guess: Tensor  # (B, rows, columns) centre logits


def convolution(inputs: int, outputs: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
    )


class Residual(nn.Sequential):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__(convolution(width, width, dilation), nn.ReLU(), convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + super().forward(x))


class Consensus(nn.Module):
    """Lets the objects of a picture vouch for each other.

    Each cell hears what was concluded at the cells elsewhere that look most like it, and how much
    it resembles everything found so far, which covers more variety than a few boxes do.
    """

    VOTING_TAPS = (1, 3)
    SHARPNESS = 20

    def __init__(self, width: int, vote: int = 16) -> None:
        super().__init__()
        self.votes = nn.Conv2d(width, vote * len(self.VOTING_TAPS), 1)
        self.mix = convolution(vote * len(self.VOTING_TAPS) + TAPS, width)

    def forward(self, hidden: Tensor, cells: Tensor, found: Tensor, wider: Tensor) -> Tensor:
        """`wider` is what the rest of the photo has to add."""
        rows, columns = hidden.shape[2:]
        with torch.no_grad():
            prototypes = normalize(
                found.flatten(1)[:, None, None].square().to(cells) @ cells, dim=-1
            )
            to_found = (prototypes @ cells.mT)[:, :, 0] * found.amax((1, 2))[:, None, None]
            place = torch.cartesian_prod(
                *(torch.arange(n, device=cells.device) for n in (rows, columns))
            )
            penalty = (torch.cdist(place.float(), place.float()) < 1.5).to(cells) * -1000
            voters = [
                torch.baddbmm(
                    penalty, cells[:, tap], cells[:, tap].mT, alpha=self.SHARPNESS
                ).softmax(-1)
                for tap in self.VOTING_TAPS
            ]
        votes = self.votes(hidden).flatten(2).mT.chunk(len(voters), dim=2)
        heard = [weights @ vote for weights, vote in zip(voters, votes, strict=True)]
        heard_maps = torch.cat([*heard, to_found.mT.to(hidden)], dim=2).mT.unflatten(
            2, (rows, columns)
        )
        return torch.relu(hidden + self.mix(heard_maps) + wider)


def _stacked(maps: dict[str, Tensor], names: Sequence[str], like: Tensor) -> Tensor:
    """Named (B, channels, cells) maps as one picture, for (B, rows, columns, C) features."""
    stack = torch.cat([maps[name].to(like) for name in names], 1).unflatten(2, like.shape[1:3])
    return stack.contiguous(memory_format=torch.channels_last)


class RefinedHead(nn.Module):
    def __init__(
        self,
        backbone: str,
        features: int,
        width: int = 64,
        fine: int = 24,
        inputs: Sequence[str] = TAP_INPUTS + PLAIN_INPUTS,
        survey_inputs: Sequence[str] = SURVEY_INPUTS,
        outputs: dict[str, int] = OUTPUTS,
        scale: dict[str, Any] | None = None,
        thresholds: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.backbone, self.inputs, self.survey_inputs = backbone, inputs, survey_inputs
        self.outputs, self.sizes = outputs, {"features": features, "width": width, "fine": fine}
        self.scale, self.thresholds = Scale(**scale or {}), Thresholds(**thresholds or {})
        self.from_maps = convolution(
            sum(1 if one in PLAIN_INPUTS else TAPS for one in inputs), width
        )
        self.from_survey = nn.Conv2d(TAPS * len(survey_inputs), width, 3, padding=1, bias=False)
        self.from_features = nn.Parameter(torch.randn(TAPS, features, width) * 0.2)
        self.feature_dropout = 0.3
        self.early = nn.Sequential(Residual(width, 1), Residual(width, 2))
        self.guess = nn.Conv2d(width, 1, 1)
        self.consensus = Consensus(width)
        self.late = nn.Sequential(Residual(width, 1), Residual(width, 3), Residual(width, 1))
        self.enlarge = nn.Conv2d(width, 4 * fine, 1)
        self.detail = nn.Sequential(convolution(fine + 12, fine), nn.ReLU())
        self.out = nn.Conv2d(fine, sum(outputs.values()), 3, padding=1)
        biases = [FIRST_BIASES[name] for name, channels in outputs.items() for _ in range(channels)]
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias.copy_(torch.tensor(biases))  # type: ignore[union-attr]

    @property
    def config(self) -> dict[str, Any]:
        return self.sizes | {
            "backbone": self.backbone,
            "inputs": self.inputs,
            "survey_inputs": self.survey_inputs,
            "outputs": self.outputs,
            "scale": asdict(self.scale),
            "thresholds": asdict(self.thresholds),
        }

    @staticmethod
    def from_version_1(
        config: dict[str, Any], tensors: dict[str, Tensor]
    ) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Version 1 had one scale and no survey. With these settings it counts as it did."""
        scale = {
            "fewest_object_cells": 3.3, "one_window_cells": 1600, "window": 32, "overlap": 6,
            "eight_bit": False, "skips_bare_ground": False, "seeks_look_alikes": False, "settles": False,
            "size_ratio": None, "closer_look_below": 0, "two_looks_cells": 0, "weighs_rivals": False,
            "small_window": None,
        }  # fmt: skip
        thresholds = {
            "faintest": 0.08, "usual_cut": 0.3, "clearest": 0.85, "lowest_cut": 0.14,
            "clutter_gain": 0, "boxed_share": 0.6, "likeness_share": 0.92, "clash": 0.3, "one_look_gain": 1,
            "border_gain": 1, "shadow_loss": 0,
        }  # fmt: skip
        unheard = torch.zeros(config["width"], TAPS * len(SURVEY_INPUTS), 3, 3)
        return (
            config | {"scale": scale, "thresholds": thresholds},
            tensors | {"from_survey.weight": unheard},
        )

    def glance(self, features: Tensor, colours: Tensor, examples: Examples) -> Glance:
        """(B, rows, columns, C) features and the picture as (B, 3, 4 * rows, 4 * columns) uint8."""
        with torch.no_grad():
            seen = Cells.of(features)
            maps = _stacked(similarity_maps(seen, colours, examples), self.inputs, features)
        cells = seen.directions
        kept = nn.functional.dropout(
            torch.ones_like(cells[:, :, :1]), self.feature_dropout, self.training
        )
        direct = (cells @ (self.from_features * kept.mT)).sum(1).mT.unflatten(2, maps.shape[2:])
        hidden = self.early(torch.relu(self.from_maps(maps) + direct))
        return Glance(hidden, seen, self.guess(hidden)[:, 0].float())

    def forward(
        self, glance: Glance, features: Tensor, colours: Tensor, examples: Examples, survey: Survey
    ) -> Prediction:
        with torch.no_grad():
            wider = _stacked(
                survey_maps(glance.cells, survey, examples), self.survey_inputs, features
            )
        hidden, cells, guess = glance
        hidden = self.late(
            self.consensus(hidden, cells.directions, guess.sigmoid(), self.from_survey(wider))
        )

        pixels = colours.float()
        pixels = (pixels - pixels.mean((2, 3), keepdim=True)) / (
            pixels.std((1, 2, 3), keepdim=True) + 10
        )
        fine = torch.cat(
            [pixel_shuffle(self.enlarge(hidden), 2), pixel_unshuffle(pixels, 2).to(hidden)], 1
        )
        out = self.out(self.detail(fine.contiguous(memory_format=torch.channels_last))).float()
        named = dict(zip(self.outputs, out.split(list(self.outputs.values()), 1), strict=True))
        return Prediction(
            pixel_shuffle(named["centres"], 2)[:, 0],
            nn.functional.softplus(named["density"][:, 0], beta=2) / DENSITY_GAIN,
            named["log_size"][:, 0],
            hidden,
        )
