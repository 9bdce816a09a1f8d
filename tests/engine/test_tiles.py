from itertools import pairwise

import numpy as np
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image
from torchvision.ops import roi_align

from counting.core.detection import compact
from counting.engine.tiles import Mosaic, Tile, as_tensor, cover, cut, resize_in_floats
from counting.methods.countingdino import halve
from counting.methods.refined.similarity import describe_boxes


@given(st.integers(8, 5000), st.integers(0, 3))
def test_halving_covers_a_side_exactly(side, k):
    spans = halve(side, k)
    assert (len(spans), spans[0][0], spans[-1][1]) == (2**k, 0, side)
    assert all(first[1] == second[0] for first, second in pairwise(spans))


@given(st.integers(3, 150), st.integers(3, 150), st.sampled_from([6, 12]))
def test_windows_blend_back_into_the_map_they_were_cut_from(rows, columns, overlap):
    whole = torch.arange(rows * columns * 4.0).view(1, 2 * rows, 2 * columns)
    mosaic = Mosaic((rows, columns), 2, 1, overlap, whole.device)
    for window in cover((rows, columns), 32, overlap):
        top, left, height, width = (2 * value for value in window)
        assert max(height, width) <= 64
        mosaic.add(window, whole[:, top : top + height, left : left + width])
    assert torch.allclose(mosaic.finish(), whole, rtol=1e-4)


@given(*[st.floats(0, 6)] * 2, *[st.floats(0.2, 6)] * 2)
def test_a_boxs_parts_equal_torchvisions_roi_align(x, y, width, height):
    features = torch.rand(12, 12, 4, generator=torch.Generator().manual_seed(0))
    box = np.array([[x, y, x + width, y + height]])
    assume(
        min(abs(side - 3 * n) for side in (width, height) for n in (1, 2)) > 1e-3
    )  # rounding decides there
    expected = roi_align(
        features.permute(2, 0, 1)[None], [torch.tensor(box).float()], 3, aligned=True
    )
    parts = describe_boxes(features, torch.zeros(3, 48, 48), box)
    assert torch.allclose(parts[..., :4], expected.flatten(2).mT, atol=1e-4)


@given(st.integers(1, 90), st.integers(1, 90))
def test_compacting_a_density_keeps_its_sum(rows, columns):
    density = torch.rand(rows, columns, generator=torch.Generator().manual_seed(0))
    assert np.isclose(compact(density.numpy(), 200).sum(), density.sum(), rtol=1e-4)


@given(st.integers(5, 200), st.integers(5, 200))
def test_tiles_are_resized_as_pillow_does(width, height):
    pixels = np.random.default_rng(0).integers(0, 256, (80, 100, 3), np.uint8)
    ours = cut(as_tensor(pixels), Tile(7, 3, 90, 70, width, height))[0].permute(1, 2, 0).numpy()
    theirs = Image.fromarray(pixels[3:70, 7:90]).resize((width, height), Image.Resampling.BICUBIC)
    on_a_gpu = (
        resize_in_floats(as_tensor(pixels[3:70, 7:90]), height, width)[0].permute(1, 2, 0).numpy()
    )
    assert max(np.abs(one.astype(int) - theirs).mean() for one in (ours, on_a_gpu)) < 0.5
