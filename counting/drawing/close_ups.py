"""Close-ups of candidates, for a person to judge."""

import cv2
import numpy as np

from counting.core.objects import Objects
from counting.core.photo import Photo

SIDE = 220
BEYOND = 60, 60, 60  # the colour past the photo's edge
SPAN = 3  # times the object's side


def close_ups(photo: Photo, objects: Objects, usual_side: float) -> list[np.ndarray]:
    """Each with its candidate in the very middle."""
    pictures = []
    for point, sides in zip(objects.points, objects.sides, strict=True):
        span = round(
            float(np.clip(SPAN * max(sides.max(), 0.7 * usual_side), 12, 2 * min(photo.size)))
        )
        shift = np.column_stack([np.eye(2), (span / 2 - point).round()])
        patch = cv2.warpAffine(photo.pixels, shift, (span, span), borderValue=BEYOND)
        pictures.append(Photo(patch).resized(SIDE))
    return pictures
