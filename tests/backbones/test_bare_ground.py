import cv2
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import pictures
from counting.backbones.bare_ground import SPACING, TOKEN_STEP, thin
from counting.backbones.encoder import Encoder
from counting.core.backbones import DEFAULT_BACKBONE
from counting.engine.tiles import as_tensor

PATCH, PREFIX = 14, 5


@given(st.tuples(st.integers(3, 24), st.integers(3, 24)), st.integers(0, 99), st.integers(0, 6))
def test_marked_patches_are_kept_and_the_rest_take_a_neighbour(grid, seed, marks):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(98, 102, (grid[0] * PATCH, grid[1] * PATCH, 3), np.uint8)
    marked = rng.integers(0, grid, (marks, 2))
    for row, column in (marked * PATCH + 7).tolist():
        cv2.circle(pixels, (column, row), 5, (130, 100, 100), -1)
    kept, stand_ins = thin(as_tensor(pixels)[0], grid, 16, PREFIX)
    sources = np.stack(np.unravel_index(kept[stand_ins], grid), -1).reshape(*grid, 2)
    assert (sources[tuple(marked.T)] == marked).all()
    assert np.abs(sources - np.indices(grid).transpose(1, 2, 0)).max() < SPACING
    assert len(kept) == len(stand_ins) or (PREFIX + len(kept)) % TOKEN_STEP == 0


def test_objects_keep_their_features_when_most_of_the_ground_is_skipped():
    picture = pictures.scatter((336, 280), 4, 36)
    pixels, encoder = (
        as_tensor(picture.pixels),
        Encoder(DEFAULT_BACKBONE, torch.device("cpu"), True),
    )
    full, thinned = (encoder(pixels, True, bare_below)[0].float() for bare_below in (0, 16))
    columns, rows = (picture.points // PATCH).astype(int).T
    assert len(thinned.flatten(0, 1).unique(dim=0)) < 0.6 * 24 * 20
    assert torch.cosine_similarity(full[rows, columns], thinned[rows, columns]).min() > 0.95
