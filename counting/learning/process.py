"""A Gaussian process over how candidates look, which adds to the head's own belief in each."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.special import expit, logit

from counting.core.detection import Detection
from counting.core.lesson import LOOK_GAIN, LOOK_PARTS

PART_WEIGHTS = {"features": 1.0, "hidden": 1.5, "colour": 5.0}
SIZE_WEIGHT = 0.4
STEEPNESS = 2.5  # of the belief, against the log odds of a confidence
LEAST_BELIEF, MOST_BELIEF = -5.0, 4.0
NEWTON_STEPS = 12
_GAINS = np.repeat(
    [PART_WEIGHTS[name] / LOOK_GAIN for name in LOOK_PARTS], list(LOOK_PARTS.values())
)


class Prior(NamedTuple):
    """How far labels may move the belief, as variances, and how widely."""

    alike: float  # in candidates that look the same
    overall: float  # in all of them
    width: float  # of the covariance, against the usual squared distance between objects


def to_belief(confidence: np.ndarray) -> np.ndarray:
    """Log odds."""
    return (STEEPNESS * logit(confidence.clip(1e-4, 1 - 1e-4))).clip(LEAST_BELIEF, MOST_BELIEF)


def to_confidence(belief: np.ndarray) -> np.ndarray:
    return expit(belief / STEEPNESS)


def log_sizes(detection: Detection) -> np.ndarray:
    """(N, 1): each candidate's side against the examples'."""
    sides = (
        np.sqrt(detection.objects.sides.prod(1, keepdims=True))
        if detection.objects
        else np.ones((0, 1))
    )
    return np.log(sides.clip(0.1) / max(detection.object_size, 0.1)).astype(np.float32)


def places(looks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where candidates lie in the space in which likeness is distance."""
    return np.hstack([looks * _GAINS.astype(np.float32), sizes * np.float32(SIZE_WEIGHT)])


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (
        np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T
    ).clip(0)


def bandwidth_of(counted: np.ndarray, prior: Prior) -> float:
    some = counted[:: len(counted) // 200 + 1]
    between = _squared_distances(some, some)[np.triu_indices(len(some), 1)]
    return prior.width * max(float(np.median(between)) if len(between) >= 3 else 0.4, 0.1)


def likeness(first: np.ndarray, second: np.ndarray, bandwidth: float) -> np.ndarray:
    """(N, M), from 0 to 1."""
    return np.exp(_squared_distances(first, second) / -np.float32(bandwidth))


def fit(covariance: np.ndarray, beliefs: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Each sample's pull at the posterior's mode: a belief moves by its covariances times these."""
    pulls = np.zeros(len(beliefs))
    for _ in range(NEWTON_STEPS):
        moved = covariance @ pulls
        chances = expit(beliefs + moved)
        roots = np.sqrt((chances * (1 - chances)).clip(0.03))  # a floor keeps the steps short
        target = roots**2 * moved + truths - chances
        system = np.eye(len(pulls)) + roots[:, None] * covariance * roots
        step = target - roots * solve(system, roots * (covariance @ target), assume_a="pos") - pulls
        pulls += step
        if np.abs(step).max(initial=0) < 1e-3:
            break
    return pulls
