"""Random colours and textures. Pictures here are float32 RGB in 0-1."""

import colorsys
import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.artwork import Artwork

Item = TypeVar("Item")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: Generator, items: list[Item]) -> Item:
    return items[rng.integers(len(items))]


def colour(rng: Generator) -> np.ndarray:
    """Greys and earthy colours are as common as they are in photos."""
    style = rng.random()
    hue = rng.uniform(0.02, 0.16) if style < 0.3 else rng.random()
    saturation = rng.uniform(0, 0.12) if style > 0.72 else rng.uniform(0.1, 0.95)
    return np.array(colorsys.hsv_to_rgb(hue, saturation, rng.uniform(0.01, 1) ** 0.6), np.float32)


def noise(rng: Generator, width: int, height: int, grain: float, stretch: float = 1) -> np.ndarray:
    """Smooth noise of about unit spread, with features `grain` pixels across."""
    coarse = rng.standard_normal(
        (int(height / grain) + 2, int(width / grain / stretch) + 2), np.float32
    )
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def blend(below: np.ndarray, above: np.ndarray | np.float32, share: np.ndarray) -> np.ndarray:
    return below + (above - below) * share[..., None].astype(np.float32)


def photo_crop(rng: Generator, art: Artwork, width: int, height: int) -> np.ndarray:
    photo = pick(rng, art.photos)
    zoom = min(photo.shape[1] / width, photo.shape[0] / height) * log_uniform(rng, 0.2, 1)
    w, h = max(2, int(width * zoom)), max(2, int(height * zoom))
    x, y = rng.integers(photo.shape[1] - w + 1), rng.integers(photo.shape[0] - h + 1)
    step = max(1, int(zoom / 2))
    crop = cv2.resize(photo[y : y + h : step, x : x + w : step], (width, height))
    if rng.random() < 0.4:
        crop = crop[:, ::-1, rng.permutation(3)]
    return crop.astype(np.float32) / 255


def texture(rng: Generator, art: Artwork, width: int, height: int, base: np.ndarray) -> np.ndarray:
    """A surface of mainly the colour `base`: plain, rough, ribbed, spotted or photographic."""
    flat = np.tile(base, (height, width, 1))
    style = rng.random()
    if style < 0.25:
        return flat
    if style < 0.6:
        stretch = 1 if rng.random() < 0.7 else rng.uniform(3, 25)
        grain = log_uniform(rng, 1.5, 12)
        rough = noise(rng, width, height, grain, stretch) + noise(rng, width, height, grain * 5)
        return flat * (1 + log_uniform(rng, 0.02, 0.2) * rough[..., None])
    if style < 0.67:  # ribs, weave and roof tiles
        y, x = np.mgrid[:height, :width].astype(np.float32)
        angle, period = float(rng.uniform(0, np.pi)), log_uniform(rng, 0.7, 6)
        along, across = (
            x * math.cos(angle) + y * math.sin(angle),
            y * math.cos(angle) - x * math.sin(angle),
        )
        waves = np.sin(along / period) * np.abs(np.sin(across / period / log_uniform(rng, 1, 12)))
        return flat * (1 + log_uniform(rng, 0.08, 0.6) * waves[..., None])
    if style < 0.82:
        field = noise(rng, width, height, log_uniform(rng, 2.5, 30), log_uniform(rng, 1, 3))
        spots = np.clip((field - rng.uniform(0, 1.4)) * rng.uniform(1, 5), 0, rng.uniform(0.3, 1))
        return blend(flat, colour(rng), spots)
    crop = photo_crop(rng, art, width, height)
    return flat + (crop - np.array(cv2.mean(crop)[:3], np.float32)) * rng.uniform(0.4, 1.2)


def scribble(rng: Generator, picture: np.ndarray, origin: tuple[int, int], height: float) -> None:
    """Write a few random characters on `picture`, in place."""
    text = "".join(chr(code) for code in rng.integers(48, 123, rng.integers(2, 12)))
    ink = np.zeros(picture.shape[:2], np.uint8)
    cv2.putText(ink, text, origin, int(rng.integers(5)), height / 24, 255, int(1 + height / 14))
    picture[ink > 127] = colour(rng)


def recolour(rng: Generator, strength: float) -> np.ndarray:
    """A 3x4 colour transform: a turn of hue, a tint and a lift. Strength 1 gives any colour."""
    turn = cv2.Rodrigues(np.full(3, rng.uniform(-1, 1) * strength * np.pi / 3**0.5))[0]
    gain = np.exp(strength * (rng.normal(0, 0.3) + rng.normal(0, 0.2, (3, 1))))
    lift = max(0, rng.normal(0, 0.12 * strength))
    return np.hstack([gain * turn * (1 - lift), np.full((3, 1), lift)]).astype(np.float32)
