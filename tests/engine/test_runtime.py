import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from counting.core.detection import Detection
from counting.engine import tiles
from counting.engine.runtime import Caller, Runtime


def test_threads_take_turns_on_apples_gpu():
    runtime, inside, most = Runtime("cpu"), [], []
    runtime.device = torch.device("mps")

    def detect(photo, options, context):
        for step in range(3):
            inside.append(step)
            time.sleep(0.005)
            most.append(len(inside))
            inside.pop()
            context.report(step, 3)
        return Detection.of_nothing((1, 1), False, "")

    list(ThreadPoolExecutor(4).map(lambda _: runtime.run(detect, None, None, Caller()), range(4)))
    assert most == [1] * 12


def test_a_gpu_is_never_asked_to_antialias_a_huge_reduction(monkeypatch):
    def as_cuda(piece, size, **how):
        assert not how.get("antialias") or max(np.divide(piece.shape[2:], size)) < 90
        return torch.nn.functional.interpolate(piece, size, **how)

    ramp = tiles.as_tensor(
        np.broadcast_to(np.linspace(0, 255, 4000).astype(np.uint8)[:, None], (3000, 4000, 3)).copy()
    )
    expected = tiles.cut(ramp, tiles.Tile(0, 0, 4000, 3000, 36, 28))
    monkeypatch.setattr(tiles, "interpolate", as_cuda)
    assert (tiles.resize_in_floats(ramp, 28, 36).int() - expected).abs().max() <= 2
