"""Find the objects in a map of centres."""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import max_pool2d, pad

from counting.core.objects import Objects


def local_maxima(heat: Tensor, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) column and row of each peak, and its offset within that cell in -0.5..0.5."""
    found = ((heat == max_pool2d(heat[None], 3, 1, 1)[0]) & (heat >= least)).nonzero()
    rows, columns = (found + 1).T
    padded = pad(heat[None], (1, 1, 1, 1), mode="replicate")[0]
    before = torch.stack([padded[rows, columns - 1], padded[rows - 1, columns]], 1)
    after = torch.stack([padded[rows, columns + 1], padded[rows + 1, columns]], 1)
    curvature = (2 * padded[rows, columns, None] - before - after).clamp_min(1e-6)
    return found.flip(1).cpu().numpy(), ((after - before) / curvature / 2).clamp(
        -0.45, 0.45
    ).cpu().numpy()


def suppress(
    points: np.ndarray, scores: np.ndarray, radii: np.ndarray, groups: np.ndarray | None = None
) -> np.ndarray:
    """Indices of the points that no better point comes close to, best first.

    Two points are close within the smaller of their radii. Points of one group never clash.
    """
    kept, dropped = [], np.zeros(len(points), bool)
    near = KDTree(points).query_ball_point(points, radii) if len(points) else []
    for index in np.argsort(-scores, kind="stable"):
        if dropped[index]:
            continue
        kept.append(index)
        for other in near[index]:
            if index in near[other] and (groups is None or groups[index] != groups[other]):
                dropped[other] = True
    return np.array(kept, int)


def merged(tables: list[Objects], score: str, reach: float) -> Objects:
    """One table, in which an object that two claim goes to the higher score."""
    joined = Objects.join(tables)
    if len(tables) == 1:
        return joined
    origins = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return joined[suppress(joined.points, joined[score], reach * joined.sides.min(1), origins)]
