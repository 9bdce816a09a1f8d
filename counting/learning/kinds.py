"""Tell when a correction is about a whole kind: a group of candidates that a gap sets apart from the rest."""

import numpy as np

from counting.core.lesson import LOOK_PARTS

FEWEST = 5  # in a kind
GAP = 1.8  # the distance to the nearest outsider, over that to the farthest member
COLOUR_NOISE = 4  # in a look's units
MOST_SEEDS = 8


def kind_of(looks: np.ndarray, seed: int, opposed: np.ndarray) -> np.ndarray:
    """The rows of about the seed's colour, if they stand apart and none of them is `opposed`."""
    colours = looks[:, -LOOK_PARTS["colour"] :].astype(np.float32)
    centre = colours[seed]
    for _ in range(2):  # the seed may lie at the rim of its kind
        distances = np.linalg.norm(colours - centre, axis=1) + COLOUR_NOISE
        order = np.argsort(distances, kind="stable")
        gaps = distances[order[FEWEST:]] / distances[order[FEWEST - 1 : -1]]
        if not len(gaps):
            return order[:0]
        members = order[: FEWEST + gaps.argmax()]
        centre = colours[members].mean(0)
    is_kind = gaps.max() >= GAP and seed in members and not opposed[members].any()
    return members if is_kind else order[:0]
