"""How sure each peak is, by the evidence of the photo."""

import numpy as np

from counting.core.objects import Objects
from counting.methods.refined.settings import Thresholds


def cut_for(peaks: Objects, boxes: np.ndarray, thresholds: Thresholds) -> float:
    """The height that a peak needs. It is lowered if even the boxed objects give weak peaks."""
    points = peaks.points
    boxed = ((points >= boxes[:, None, :2]) & (points <= boxes[:, None, 2:])).all(2)
    known = (peaks["peak"] * boxed).max(1, initial=0)
    if not known.any():
        return thresholds.usual_cut
    cut = thresholds.boxed_share * np.median(known[known > 0])
    return float(np.clip(cut, thresholds.lowest_cut, thresholds.usual_cut))


def with_confidence(peaks: Objects, cut: float, thresholds: Thresholds) -> Objects:
    heights = thresholds.faintest, cut, thresholds.clearest
    confidences = np.interp(peaks["peak"], heights, (0, 0.5, 1))
    weights = confidences**4 * (confidences >= 0.5)
    if thresholds.likeness_share and weights.any():
        usual = max(np.average(peaks["likeness"], weights=weights), 1e-3)
        confidences *= np.clip(peaks["likeness"] / usual / thresholds.likeness_share, 0, 1)
    return peaks.with_columns(confidence=confidences.round(3))
