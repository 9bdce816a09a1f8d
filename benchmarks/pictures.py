"""Pictures with known answers. They share no drawing code with the scenes that train the methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

# Takes coordinates in which the object is about 2 wide; gives RGB, and a radius that is 1 at its edge.
Painter = Callable[[Generator, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    points: np.ndarray
    boxes: np.ndarray  # of every object
    kinds: np.ndarray

    def examples(self, kind: int = 0, many: int = 3) -> list[list[float]]:
        return self.boxes[self.kinds == kind][:many].tolist()


def _shaded(colour: np.ndarray, radius: np.ndarray, gloss: float) -> np.ndarray:
    dome = np.sqrt(1 - radius.clip(0, 1) ** 2)
    down, across = np.gradient(cv2.blur(dome, (3, 3)))
    light = ((across + down) * len(dome) / 9).clip(-0.8, 0.8)
    gleam = gloss * np.exp(-(((light - 0.3) / 0.14) ** 2) - ((dome - 0.8) / 0.13) ** 2)
    return colour * (0.62 + 0.38 * dome + 0.25 * light)[..., None] + gleam[..., None]


def seed(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius = np.hypot(x / 1.15, y / rng.uniform(0.62, 0.74) * (1 + 0.25 * x))
    colour = (
        np.array([0.8, 0.58, 0.3])
        * rng.uniform(0.8, 1.1)
        * (1 - 0.35 * np.exp(-((y / 0.07) ** 2)))[..., None]
    )
    return _shaded(colour, radius, 0.15), radius


def pill(colour: Sequence[float]) -> Painter:
    def paint(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        radius = np.hypot(x, y) / 0.95
        return _shaded(
            colour * (1 - 0.18 * (np.abs(y) < 0.05))[..., None], radius**2.5, 0.12
        ), radius

    return paint


def log(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    angle = np.arctan2(y, x)
    radius = (
        np.hypot(x, y)
        / rng.uniform(0.85, 1.12)
        * (1 + 0.03 * np.sin(3 * angle) + 0.015 * np.sin(8 * angle))
    )
    rings = 1 + 0.07 * np.sin(np.hypot(x - rng.normal(0, 0.08), y) * rng.uniform(24, 36))
    wood = (
        np.array([0.88, 0.7, 0.46])
        * rng.uniform(0.78, 1.08)
        * (rings * (0.78 + 0.22 * radius.clip(0, 0.5) * 2))[..., None]
    )
    crack = (np.abs(angle) < 0.03) & (radius < rng.uniform(0, 0.8))
    return np.where(((radius > 0.9) | crack)[..., None], [0.3, 0.2, 0.13], wood), radius


def cell(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius = np.hypot(x / rng.uniform(0.9, 1.1), y / rng.uniform(0.8, 1))
    pallor = np.exp(-((radius / rng.uniform(0.35, 0.55)) ** 2))[..., None] * 0.8
    return np.array([0.82, 0.4, 0.48]) * rng.uniform(0.92, 1.05) * (1 - pallor) + np.array(
        [0.96, 0.85, 0.86]
    ) * pallor, radius


def pencil(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    across = np.abs(y) / (0.075 * ((1.2 - x) * 4).clip(0.01, 1))
    colour = np.where((x > 0.95)[..., None], [0.9, 0.76, 0.55], rng.uniform(0.1, 0.9, 3))
    return colour * (1 - 0.4 * across.clip(0, 1) ** 2)[..., None], np.maximum(
        across, np.abs(x) / 1.2
    )


def glasses(rng: Generator, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lens = np.hypot((np.abs(x) - 0.6) / 0.5, y / 0.38)
    frame = np.maximum(np.abs(x) / 1.2, np.abs(y + 0.2) / 0.06)
    tint = rng.uniform(0.1, 0.5, 3) * (1 + y[..., None])
    return np.where((lens < 0.85)[..., None], tint, rng.uniform(0, 0.3, 3)), np.minimum(lens, frame)


def _sprite(
    rng: Generator, painter: Painter, side: int, turn: float
) -> tuple[np.ndarray, np.ndarray]:
    steps = np.linspace(-1.3, 1.3, 2 * round(1.3 * side / 2) * 2)
    angle = rng.uniform(-turn, turn)
    x, y = np.meshgrid(steps, steps)
    rgb, radius = painter(
        rng, x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    )
    rgb = rgb * (1 + rng.normal(0, 0.03, (*radius.shape, 1)))
    sprite = cv2.resize(
        np.dstack([rgb.clip(0, 1) * 255, radius < 1]),
        None,
        fx=0.5,
        fy=0.5,
        interpolation=cv2.INTER_AREA,
    )
    return sprite[..., :3], sprite[..., 3:]


def _places(
    rng: Generator, size: tuple[int, int], many: int, margin: int, gap: float
) -> np.ndarray:
    taken, places = np.zeros(size[::-1], np.uint8), []
    for x, y in rng.integers(margin, np.subtract(size, margin) + 1, (many * 300, 2)).tolist():
        if not taken[y, x]:
            places.append((x, y))
            cv2.circle(taken, (x, y), round(gap), 1, -1)
            if len(places) == many:
                break
    return np.array(places)


def _ground(rng: Generator, size: tuple[int, int], colour: Sequence[int]) -> np.ndarray:
    mottle = cv2.resize(
        rng.normal(1, 0.04, (6, 8, 1)) * colour, size, interpolation=cv2.INTER_CUBIC
    )
    return mottle.clip(0, 245).astype(np.uint8) + rng.integers(0, 9, (*size[::-1], 1), np.uint8)


def _paste(
    pixels: np.ndarray,
    sprite: tuple[np.ndarray, np.ndarray],
    x: int,
    y: int,
    side: int,
    shadow: float,
) -> np.ndarray:
    """Returns the object's box."""
    (rgb, alpha), half = sprite, len(sprite[0]) // 2
    window = pixels[y - half : y + half, x - half : x + half]
    shade = np.roll(cv2.GaussianBlur(alpha, (0, 0), side / 22), round(side / 25), (0, 1))[..., None]
    window[:] = window * (1 - shadow * shade) * (1 - alpha) + rgb * alpha
    left, top, width, height = cv2.boundingRect((alpha > 0.5).astype(np.uint8))
    return np.add([left, top, left + width, top + height], [x - half, y - half] * 2)


def scatter(
    size: tuple[int, int],
    many: int,
    side: int,
    painters: Sequence[Painter] = (seed,),
    ground: Sequence[int] = (52, 66, 78),
    *,
    random_seed: int = 0,
    gap: float = 1.1,
    shadow: float = 0.45,
    turn: float = np.pi,
    places: np.ndarray | None = None,
) -> Picture:
    """Up to `many` objects about `side` pixels across, at least `gap` sides apart."""
    rng = np.random.default_rng(random_seed)
    pixels = _ground(rng, size, ground)
    sprites = [
        [_sprite(rng, painter, side, turn) for _ in range(min(many, 60))] for painter in painters
    ]
    half = len(sprites[0][0][0]) // 2
    places = _places(rng, size, many, half, side * gap) if places is None else places
    kinds, boxes = np.arange(len(places)) % len(painters), []
    for (x, y), kind in zip(places, kinds, strict=True):
        boxes.append(
            _paste(pixels, sprites[kind][rng.integers(len(sprites[kind]))], x, y, side, shadow)
        )
    return Picture(pixels, places.astype(float), np.array(boxes, float), kinds)


def mixed_sizes(
    size: tuple[int, int],
    sides: dict[int, int],
    painter: Painter,
    ground: Sequence[int],
    random_seed: int = 0,
) -> Picture:
    """So many objects of each side, apart from each other. Each side is a kind."""
    rng = np.random.default_rng(random_seed)
    pixels, placed, boxes = _ground(rng, size, ground), np.zeros((0, 4), int), []
    for kind, (side, many) in sorted(enumerate(sides.items()), key=lambda one: -one[1][0]):
        for x, y in rng.integers(side, np.subtract(size, side), (300, 2)):
            apart = np.hypot(*(placed[:, :2] - (x, y)).T) > 0.65 * (placed[:, 2] + side)
            if apart.all() and np.sum(placed[:, 3] == kind) < many:
                placed = np.vstack([placed, [x, y, side, kind]])
                boxes.append(_paste(pixels, _sprite(rng, painter, side, np.pi), x, y, side, 0.45))
    return Picture(pixels, placed[:, :2].astype(float), np.array(boxes, float), placed[:, 3])
