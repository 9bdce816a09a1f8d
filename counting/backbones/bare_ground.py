"""Spare a transformer most of the patches that show nothing: they take the features of one nearby."""

from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor

SURROUNDINGS = 7, 7  # in half patches
GRAIN_SHARE = 0.15  # of the patches: the flattest, which show the ground's grain
GRAIN_GAIN = 1.8  # how far above that a bare patch may be
SPACING = 2  # of the bare patches that are still encoded, each way
TOKEN_STEP = 32  # each number of tokens needs its own kernels, and round numbers run quickest


class Thinning(NamedTuple):
    kept: np.ndarray  # the numbers of the patches to encode
    stand_ins: np.ndarray  # for every patch, a place in `kept`


def contrast(pixels: Tensor, grid: tuple[int, int]) -> np.ndarray:
    """How far each half patch of (3, H, W) pixels is from its surroundings' colour, in 0 to 255."""
    picture = pixels.permute(1, 2, 0).cpu().numpy().astype(np.float32)
    colours = cv2.resize(picture, (2 * grid[1], 2 * grid[0]), interpolation=cv2.INTER_AREA)
    around, weights = (
        cv2.blur(one, SURROUNDINGS, borderType=cv2.BORDER_CONSTANT)
        for one in (colours, np.ones_like(colours))
    )
    return np.abs(colours - around / weights).max(2)


def thin(pixels: Tensor, grid: tuple[int, int], bare_below: float, prefix: int) -> Thinning:
    """A patch is bare if it and its neighbours have less contrast than `bare_below`, and show only grain.

    `prefix` is how many tokens the transformer adds to the patches.
    """
    nearby = cv2.dilate(contrast(pixels, grid), np.ones((6, 6), np.uint8), anchor=(2, 2))[::2, ::2]
    rows, columns = np.indices(grid).reshape(2, -1)
    blocks = np.ravel_multi_index((rows // SPACING, columns // SPACING), grid)
    grain = np.quantile(nearby, GRAIN_SHARE)
    bare = np.flatnonzero(nearby < min(bare_below, GRAIN_GAIN * grain + 1))
    _, firsts, members = np.unique(blocks[bare], return_index=True, return_inverse=True)
    stand_ins = np.arange(nearby.size)
    stand_ins[bare] = bare[firsts][members]
    spared = np.delete(bare, firsts)
    spared = spared[np.argsort(-nearby.flat[spared], kind="stable")]
    restored = spared[: -(prefix + nearby.size - len(spared)) % TOKEN_STEP]
    stand_ins[restored] = restored
    return Thinning(*np.unique(stand_ins, return_inverse=True))
