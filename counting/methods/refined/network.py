"""The refined method's head: similarity maps in, a centre heat map, density and size out."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pixel_shuffle, pixel_unshuffle

from counting.backbones import TAPS
from counting.methods.refined.similarity import CHANNELS, Examples, similarity_maps

DENSITY_GAIN = 30  # keeps the density output near 1


class Prediction(NamedTuple):
    centres: Tensor  # (B, 4 * rows, 4 * columns) logits
    density: Tensor  # (B, 2 * rows, 2 * columns) objects per cell
    log_size: Tensor  # like density: log of the object's geometric-mean side in feature cells
    first_guess: Tensor  # (B, rows, columns) centre logits before the consensus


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

    def forward(self, hidden: Tensor, cells: Tensor, found: Tensor) -> Tensor:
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
        return torch.relu(hidden + self.mix(heard_maps))


class RefinedHead(nn.Module):
    def __init__(self, backbone: str, features: int, width: int = 64, fine: int = 24) -> None:
        super().__init__()
        self.config = {"backbone": backbone, "features": features, "width": width, "fine": fine}
        self.backbone = backbone
        self.from_maps = convolution(CHANNELS, width)
        self.from_features = nn.Parameter(torch.randn(TAPS, features, width) * 0.2)
        self.feature_dropout = 0.3
        self.early = nn.Sequential(Residual(width, 1), Residual(width, 2))
        self.guess = nn.Conv2d(width, 1, 1)
        self.consensus = Consensus(width)
        self.late = nn.Sequential(Residual(width, 1), Residual(width, 3), Residual(width, 1))
        self.enlarge = nn.Conv2d(width, 4 * fine, 1)
        self.detail = nn.Sequential(convolution(fine + 12, fine), nn.ReLU())
        self.out = nn.Conv2d(fine, 6, 3, padding=1)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias.copy_(torch.tensor([-3, -3, -3, -3, -1, 1.0]))  # type: ignore[union-attr]

    def forward(self, features: Tensor, colours: Tensor, examples: Examples) -> Prediction:
        """(B, rows, columns, C) features and the picture as (B, 3, 4 * rows, 4 * columns) uint8."""
        with torch.no_grad():
            maps, cells = similarity_maps(features, colours, examples)
        kept = nn.functional.dropout(
            torch.ones_like(cells[:, :, :1]), self.feature_dropout, self.training
        )
        direct = (cells @ (self.from_features * kept.mT)).sum(1).mT.unflatten(2, maps.shape[2:])
        maps = maps.contiguous(memory_format=torch.channels_last)
        hidden = self.early(torch.relu(self.from_maps(maps) + direct))
        guess = self.guess(hidden)[:, 0]
        hidden = self.late(self.consensus(hidden, cells, guess.sigmoid()))

        pixels = colours.float()
        pixels = (pixels - pixels.mean((2, 3), keepdim=True)) / (
            pixels.std((1, 2, 3), keepdim=True) + 10
        )
        fine = torch.cat(
            [pixel_shuffle(self.enlarge(hidden), 2), pixel_unshuffle(pixels, 2).to(hidden)], 1
        )
        out = self.out(self.detail(fine.contiguous(memory_format=torch.channels_last))).float()
        density = nn.functional.softplus(out[:, 4], beta=2) / DENSITY_GAIN
        return Prediction(pixel_shuffle(out[:, :4], 2)[:, 0], density, out[:, 5], guess.float())
