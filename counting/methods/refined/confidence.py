"""How sure each peak is, by the evidence of the photo."""

import numpy as np

from counting.core.objects import Objects
from counting.methods.refined.settings import Thresholds

WEAK = 0.18, 0.35  # heights at which a peak could go either way
USUAL_CLUTTER = 0.2


def boxed_heights(peaks: Objects, boxes: np.ndarray) -> np.ndarray:
    """The highest peak in each box, or 0."""
    boxed = ((peaks.points >= boxes[:, None, :2]) & (peaks.points <= boxes[:, None, 2:])).all(2)
    return (peaks["peak"] * boxed).max(1, initial=0)


def clutter_of(peaks: Objects) -> float:
    """The share of the peaks that could go either way."""
    seen = peaks["peak"][peaks["peak"] > WEAK[0]]
    return float(np.sum(seen < WEAK[1]) / (len(seen) + 3))


def cut_for(peaks: Objects, boxes: np.ndarray, thresholds: Thresholds) -> float:
    """The height that a peak needs, from the peaks around the boxes.

    It is lowered if even the boxed objects give weak peaks, and raised if weak peaks are everywhere.
    """
    known = boxed_heights(peaks, boxes)
    if not known.any():
        return thresholds.usual_cut + thresholds.clutter_gain * USUAL_CLUTTER
    cut = thresholds.boxed_share * np.median(known[known > 0])
    lowered = np.clip(cut, thresholds.lowest_cut, thresholds.usual_cut)
    return float(lowered + thresholds.clutter_gain * clutter_of(peaks))


def with_confidence(peaks: Objects, cut: float, thresholds: Thresholds) -> Objects:
    heights = thresholds.faintest, cut, thresholds.clearest
    confidences = np.interp(peaks["peak"], heights, (0, 0.5, 1))
    weights = confidences**4 * (confidences >= 0.5)
    if thresholds.likeness_share and weights.any():
        usual = max(np.average(peaks["likeness"], weights=weights), 1e-3)
        confidences *= np.clip(peaks["likeness"] / usual / thresholds.likeness_share, 0, 1)
    return peaks.with_columns(confidence=confidences.round(3))
