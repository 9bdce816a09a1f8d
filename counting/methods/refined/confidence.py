"""How sure each peak is, by the evidence of the photo."""

import numpy as np
from scipy.spatial import KDTree

from counting.core.objects import Objects
from counting.methods.refined.settings import Thresholds

WEAK = 0.18, 0.35  # heights at which a peak could go either way
USUAL_CLUTTER = 0.2
STRAY_GAIN = 5.5  # how much faster more clutter than that raises the cut of found boxes
BORDER = 0.35  # of an object's side: nearer to the photo's edge, it is cut and gives a lower peak
SHADOW = 0.6  # how far a peak weakens lower ones, in its sides
WORTH_WEIGHING = 0.03  # the least height of either


def boxed_heights(peaks: Objects, boxes: np.ndarray) -> np.ndarray:
    """The highest peak in each box, or 0."""
    boxed = ((peaks.points >= boxes[:, None, :2]) & (peaks.points <= boxes[:, None, 2:])).all(2)
    return (peaks["peak"] * boxed).max(1, initial=0)


def clutter_of(peaks: Objects) -> float:
    """The share of the peaks that could go either way."""
    seen = peaks["peak"][peaks["peak"] > WEAK[0]]
    return float(np.sum(seen < WEAK[1]) / (len(seen) + 3))


def cut_for(peaks: Objects, boxes: np.ndarray, thresholds: Thresholds, found: bool) -> float:
    """The height that a peak needs, from the peaks around the boxes.

    It is lowered if even the boxed objects give weak peaks, and raised if weak peaks are everywhere:
    the more so if the boxes were `found`, as some may then be on the wrong things.
    """
    known = boxed_heights(peaks, boxes)
    if not known.any():
        return thresholds.usual_cut + thresholds.clutter_gain * USUAL_CLUTTER
    cut = thresholds.boxed_share * np.median(known[known > 0])
    lowered = np.clip(cut, thresholds.lowest_cut, thresholds.usual_cut)
    clutter = clutter_of(peaks)
    suspicion = STRAY_GAIN * max(0, clutter - USUAL_CLUTTER) * found
    return float(lowered + thresholds.clutter_gain * (clutter + suspicion))


def _shadows(peaks: Objects) -> np.ndarray:
    """By how much higher peaks close by exceed each, as one in the seam between two objects."""
    rows = np.flatnonzero(peaks["peak"] >= WORTH_WEIGHING)
    points, sides, heights = peaks.points[rows], peaks.sides[rows], peaks["peak"][rows]
    near = KDTree(points).query_ball_point(points, 1.5 * SHADOW * sides.max(1))
    higher = np.repeat(np.arange(len(rows)), [len(one) for one in near])
    lower = np.array([row for one in near for row in one], int)
    distances = np.linalg.norm((points[lower] - points[higher]) / sides[higher], axis=1)
    shadows = np.exp(-((distances / SHADOW) ** 4)) * (heights[higher] - heights[lower]).clip(0)
    return np.bincount(rows[lower], shadows, len(peaks))


def weighed(peaks: Objects, size: tuple[int, int], thresholds: Thresholds) -> Objects:
    """Raise the peaks of objects that the photo's edge cuts, and lower those beside higher ones."""
    nearer, other = np.sort(np.minimum(peaks.points, size - peaks.points) / peaks.sides).T
    inset = np.where(other < BORDER, BORDER, nearer)  # a corner shows too little of an object
    gains = np.interp(inset, (0, BORDER), (thresholds.border_gain, 1))
    gains *= np.exp(-thresholds.shadow_loss * _shadows(peaks))
    return peaks.with_columns(peak=peaks["peak"] * gains)


def with_confidence(peaks: Objects, cut: float, thresholds: Thresholds) -> Objects:
    heights = thresholds.faintest, cut, thresholds.clearest
    confidences = np.interp(peaks["peak"], heights, (0, 0.5, 1))
    weights = confidences**4 * (confidences >= 0.5)
    if thresholds.likeness_share and weights.any():
        usual = max(np.average(peaks["likeness"], weights=weights), 1e-3)
        confidences *= np.clip(peaks["likeness"] / usual / thresholds.likeness_share, 0, 1)
    return peaks.with_columns(confidence=confidences.round(3))
