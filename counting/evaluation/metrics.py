"""How far counts and dots are from the labels."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree


def point_f1(found: np.ndarray, true: np.ndarray, radius: float) -> float:
    """F1 of the largest one-to-one matching of points no more than `radius` apart."""
    if not len(found) or not len(true):
        return float(len(found) == len(true))
    pairs = KDTree(found).sparse_distance_matrix(KDTree(true), radius, output_type="ndarray")
    close = csr_array(
        (np.ones(len(pairs)), (pairs["i"], pairs["j"])), shape=(len(found), len(true))
    )
    matched = int((maximum_bipartite_matching(close) >= 0).sum())
    return 2 * matched / (len(found) + len(true))


def count_metrics(predicted: np.ndarray, true: np.ndarray) -> dict[str, float]:
    errors = np.abs(predicted - true)
    return {
        "mae": float(errors.mean()),
        "relative_error": float((errors / np.maximum(true, 1)).mean()),
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "within_10_percent": float((errors * 10 <= true).mean()),
    }
