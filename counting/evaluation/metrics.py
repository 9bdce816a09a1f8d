"""How far counts and dots are from the labels."""

import numpy as np

from counting.core.geometry import match_points


def point_f1(found: np.ndarray, true: np.ndarray, radius: float) -> float:
    """F1 of the largest one-to-one matching of points no more than `radius` apart."""
    if not len(found) or not len(true):
        return float(len(found) == len(true))
    return 2 * len(match_points(found, true, radius)) / (len(found) + len(true))


def count_metrics(predicted: np.ndarray, true: np.ndarray) -> dict[str, float]:
    errors = np.abs(predicted - true)
    return {
        "mae": float(errors.mean()),
        "relative_error": float((errors / np.maximum(true, 1)).mean()),
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "within_10_percent": float((errors * 10 <= true).mean()),
    }
