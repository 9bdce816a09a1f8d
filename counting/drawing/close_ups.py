"""Close-ups of candidates, for a person to judge."""

import cv2
import numpy as np

from counting.core.objects import Objects
from counting.core.photo import Photo

SIDE = 220
SPAN = 3  # times the object's side


def close_ups(photo: Photo, objects: Objects, usual_side: float) -> list[np.ndarray]:
    """Each with its candidate in the very middle."""
    pictures = []
    for point, sides in zip(objects.points, objects.sides, strict=True):
        span = round(
            float(np.clip(SPAN * max(sides.max(), 0.7 * usual_side), 12, 2 * min(photo.size)))
        )
        patch = cv2.getRectSubPix(photo.pixels, (span, span), (point - 0.5).tolist())
        pictures.append(Photo(patch).resized(SIDE))
    return pictures
