"""How far a count can be trusted, by how many of its candidates could as well have gone the other way."""

from typing import Literal

import numpy as np

Reliability = Literal["high", "fair", "low"]
DOUBT_WIDTH = 0.3  # of confidence either side of the line, over which doubt falls to nothing
UNSEEN = 1  # doubt for an object that gave no candidate
FEWEST_OBJECTS = 12  # so that a photo with next to none is not judged by one candidate
MOST_DOUBT: dict[Reliability, float] = {"high": 0.108, "fair": 0.22}  # for each counted object


def doubt_of(confidences: np.ndarray, line: float, count: int) -> float:
    doubts = (1 - np.abs(confidences - line) / DOUBT_WIDTH).clip(0)
    return float(doubts.sum() + UNSEEN) / max(count, FEWEST_OBJECTS)


def reliability_of(confidences: np.ndarray, line: float, count: int) -> Reliability:
    """From the confidences of the candidates that no correction has settled."""
    doubt = doubt_of(confidences, line, count)
    return next((name for name, most in MOST_DOUBT.items() if doubt <= most), "low")
