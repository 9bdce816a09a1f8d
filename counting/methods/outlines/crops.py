"""The crops that the outliner sees. A frame is the 2 x 3 map from a crop's places to the photo's.

Places are continuous: a pixel's centre is at 0.5.
"""

import math

import cv2
import numpy as np

from counting.methods.outlines.network import CROP

DOT_RADIUS = 2.5  # in pixels of a crop
_STEPS = np.arange(CROP, dtype=np.float32) + 0.5


def frame_around(centre: np.ndarray, spans: np.ndarray, angle: float = 0) -> np.ndarray:
    """`spans` are the photo's pixels along the crop's two axes, the first at `angle`."""
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * spans / CROP
    return np.column_stack([linear, centre - linear @ (CROP / 2, CROP / 2)])


def fitted_frame(outline: np.ndarray, margin: float) -> np.ndarray:
    """Along an outline's length, so that a thin object is spread over the crop."""
    centre, (width, height), degrees = cv2.minAreaRect(outline.astype(np.float32))
    spans = np.maximum([width, height], max(width, height, 3) / 4)
    return frame_around(np.array(centre), spans * margin, math.radians(degrees))


def apply(frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ frame[:, :2].T + frame[:, 2]


def sample(values: np.ndarray, frame: np.ndarray, **how: float) -> np.ndarray:
    """The crop of any picture. `how` is OpenCV's border options."""
    between_centres = np.column_stack([frame[:, :2], frame[:, 2] + frame[:, :2].sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, between_centres, (CROP, CROP), flags=flags, **how)  # type: ignore[call-overload]


class Pyramid:
    """A photo at halved sizes, each made when it is first needed, so that large crops do not alias."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._levels = [pixels]

    def crop(self, frame: np.ndarray) -> np.ndarray:
        step = math.sqrt(abs(frame[0, 0] * frame[1, 1] - frame[0, 1] * frame[1, 0]))
        level = max(
            0,
            min(math.floor(math.log2(step) + 0.3), int(math.log2(min(self._levels[0].shape[:2])))),
        )
        while len(self._levels) <= level:
            self._levels.append(
                cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return sample(self._levels[level], frame / 2**level, borderMode=cv2.BORDER_REPLICATE)


def _dots(places: np.ndarray) -> np.ndarray:
    across, down = np.exp(
        -0.5 * ((places.T[..., None].astype(np.float32) - _STEPS) / DOT_RADIUS) ** 2
    )
    return np.minimum(down.T @ across, 1)


def network_input(
    crop: np.ndarray, frame: np.ndarray, dot: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """(5, CROP, CROP): colours against the dot's own, then the dot, then its neighbours."""
    places = apply(cv2.invertAffineTransform(frame), np.vstack([dot, others]))
    x, y = places[0].clip(2, CROP - 3).astype(int)
    colours = cv2.subtract(crop, cv2.mean(crop[y - 2 : y + 3, x - 2 : x + 3]), dtype=cv2.CV_32F)  # type: ignore[call-overload]
    colours /= cv2.norm(colours) / math.sqrt(colours.size) + 3
    return np.concatenate([colours.transpose(2, 0, 1), [_dots(places[:1]), _dots(places[1:])]])
