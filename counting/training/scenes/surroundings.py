"""All of a scene that is not counted: the ground, its markings, and the camera's flaws."""

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.artwork import Artwork
from counting.training.scenes.paint import colour, log_uniform, noise, photo_crop, scribble, texture


def _surface(rng: Generator, art: Artwork, side: int) -> np.ndarray:
    if rng.random() < 0.4:
        return photo_crop(rng, art, side, side)
    base = colour(rng) if rng.random() < 0.75 else np.full(3, rng.uniform(0.85, 1), np.float32)
    return texture(rng, art, side, side, base)


def make_ground(rng: Generator, art: Artwork, side: int, tray: np.ndarray | None) -> np.ndarray:
    ground = np.ascontiguousarray(_surface(rng, art, side))
    if rng.random() < 0.35:  # walls, roofs, roads and tables
        for _ in range(rng.integers(1, 7)):
            outline = (
                tuple(rng.uniform(0, side, 2)),
                tuple(rng.uniform(0.25, 1.2, 2) * side),
                rng.normal(0, 20),
            )
            mask = cv2.fillConvexPoly(
                np.zeros((side, side), np.uint8), cv2.boxPoints(outline).astype(np.int32), 1
            )
            cv2.copyTo(_surface(rng, art, side), mask, ground)
    if rng.random() < 0.25:  # shelves, planks, tiles and painted bays
        ink, angle = colour(rng).tolist(), rng.choice([0, rng.uniform(0, np.pi)])
        for turn in (angle, angle + np.pi / 2)[: rng.integers(1, 3)]:
            along, gap, width = (
                np.array([np.cos(turn), np.sin(turn)]),
                log_uniform(rng, 12, 150),
                rng.integers(1, 5),
            )
            for offset in np.arange(-side, side, gap):
                middle = side / 2 + offset * along[::-1] * [-1, 1]
                ends = [(middle + sign * side * along).astype(int).tolist() for sign in (-1, 1)]
                cv2.line(ground, ends[0], ends[1], ink, int(width))
    if tray is not None and rng.random() < 0.6:
        rim = rng.integers(3, 22)
        inner = cv2.dilate(tray, np.ones((side // 14, side // 14), np.uint8))
        ground[cv2.dilate(inner, np.ones((rim, rim), np.uint8)) > 0] = colour(rng)
        cv2.copyTo(texture(rng, art, side, side, colour(rng)), inner, ground)
    if rng.random() < 0.2:
        for _ in range(rng.integers(1, 6)):
            scribble(
                rng, ground, tuple(rng.integers(side, size=2).tolist()), log_uniform(rng, 8, 45)
            )
    return ground


def photograph(rng: Generator, picture: np.ndarray, most_blur: float) -> np.ndarray:
    """The uint8 photo of a scene: uneven light, haze, lost resolution, noise and JPEG."""
    side = len(picture)
    light = np.exp(
        noise(rng, side, side, side / rng.uniform(0.6, 3)) * rng.choice([0.02, 0.1, 0.25])
    )
    picture = picture * light[..., None]
    haze = rng.choice([0, rng.uniform(0, 0.5)], p=[0.7, 0.3])
    saturation = rng.choice([0, rng.uniform(0.5, 1.25)], p=[0.06, 0.94])
    grade = (
        (np.eye(3) * saturation + (1 - saturation) / 3)
        * np.exp(rng.normal(0, 0.05, (3, 1)))
        * (1 - haze)
    )
    picture = cv2.transform(
        picture, np.hstack([grade, np.full((3, 1), haze * rng.uniform(0.1, 0.8))])
    )
    reduced = round(side / (1 if rng.random() < 0.3 else log_uniform(rng, 1, most_blur)))
    picture = cv2.resize(picture, (reduced, reduced), interpolation=cv2.INTER_AREA)
    picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.25, 0.75))
    grain = rng.standard_normal((reduced, reduced, 1), np.float32) * log_uniform(rng, 0.002, 0.03)
    photo = ((picture + grain).clip(0, 1) * 255).astype(np.uint8)
    if rng.random() < 0.7:
        encoded = cv2.imencode(
            ".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))]
        )[1]
        photo = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return cv2.resize(photo, (side, side), interpolation=cv2.INTER_CUBIC)
