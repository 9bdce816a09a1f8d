"""Busy grounds, full of repeated things that are not to be counted: foliage, towns and tissue.

As with shapes, `style` is seeded alike for all windows of one place, and `each` differs.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from counting.training.scenes.artwork import Artwork
from counting.training.scenes.paint import blend, colour, log_uniform, noise, scribble, texture


def _floats(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, np.float32)


def _turned(points: np.ndarray, angle: float, centre: np.ndarray) -> np.ndarray:
    cos, sin = np.cos(angle), np.sin(angle)
    return (points @ np.array([[cos, sin], [-sin, cos]]) + centre).astype(np.int32)


def _fill(picture: np.ndarray, outline: np.ndarray, tint: np.ndarray) -> None:
    cv2.fillPoly(picture, [outline], tint.clip(0, 1).tolist())


def _green(rng: Generator) -> np.ndarray:
    return _floats([rng.uniform(0.1, 0.45), rng.uniform(0.3, 0.6), rng.uniform(0.05, 0.3)])


def foliage(style: Generator, each: Generator, art: Artwork, side: int, size: float) -> np.ndarray:
    green = _green(style) if style.random() < 0.8 else colour(style)
    length, slimness = size * log_uniform(style, 0.4, 3), style.uniform(0.12, 0.4)
    picture = np.ascontiguousarray(texture(style, art, side, side, colour(style)))
    along = np.linspace(-0.5, 0.5, 9)
    edge = np.column_stack([along, slimness * np.cos(np.pi * along) * (1 - 0.5 * along)]) * length
    many = int(min(900, (side / length) ** 2 / slimness * log_uniform(each, 0.3, 2.5)))
    for number in range(many):
        centre, angle = each.uniform(0, side, 2), each.uniform(0, 7)
        shade = green * np.exp(each.normal(0, 0.25)) * (0.45 + 0.8 * number / many)
        if each.random() < 0.04:
            ends = _turned(np.array([[-3, 0], [3, 0]]) * length, angle, centre).tolist()
            cv2.line(picture, ends[0], ends[1], (0.25, 0.18, 0.12), int(each.integers(1, 6)))
        scale = each.uniform(0.6, 1.2)
        for half in (1, -1):
            lit = shade * each.uniform(0.8, 1.2)
            _fill(picture, _turned(edge * [scale, half * scale], angle, centre), lit)
        if number == many // 2:  # the far half is out of focus
            picture = cv2.blur(picture, (int(each.integers(1, 7)),) * 2)
    return picture * (1 + 0.1 * noise(each, side, side, 5)[..., None])


def town(style: Generator, each: Generator, art: Artwork, side: int, size: float) -> np.ndarray:
    soil = _floats(style.uniform(0.25, 0.7) * np.array([1, 0.97, style.uniform(0.7, 1)]))
    palette = [colour(style) * 0.6 + 0.2 for _ in range(4)] + [soil * 1.3, np.full(3, 0.9)]
    sun, green = style.normal(0, size / 10, 2), _green(style) * 0.6
    picture = np.ascontiguousarray(texture(each, art, side, side, soil))
    picture = blend(picture, green * 1.4, (noise(each, side, side, side / 2) * 6 - 2).clip(0, 1))
    heading = each.uniform(0, np.pi)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    for _ in range(each.integers(0, 4)):  # roads, with their markings
        angle, centre = heading + each.integers(2) * np.pi / 2, each.uniform(0, side, 2)
        road = square * [3 * side, size * each.uniform(0.4, 2.5)]
        _fill(picture, _turned(road, angle, centre), np.full(3, each.uniform(0.2, 0.7)))
        for offset in np.arange(-side, side, size * each.uniform(0.4, 1.5)):
            dash = square * [size / 4, 2] + [offset, 0]
            _fill(picture, _turned(dash, angle, centre), np.full(3, 0.9))
    for _ in range(each.integers(1, 8)):  # estates of like roofs
        shape = size * log_uniform(each, 0.25, 2.5) * np.array([log_uniform(each, 1, 3), 1])
        centre, tint = each.uniform(0, side, 2), palette[each.integers(len(palette))]
        gap, ridge = shape * each.uniform(1.15, 2, 2), each.uniform(0.65, 1)
        for place in np.ndindex(*each.integers(1, 5, 2)):
            roof = square * shape * each.uniform(0.85, 1.1, 2) + gap * place
            _fill(picture, _turned(roof, heading, centre + sun), soil * 0.3)
            _fill(picture, _turned(roof, heading, centre), tint * each.uniform(0.85, 1.15))
            roof[:2, 1] = roof[:, 1].mean()
            _fill(picture, _turned(roof, heading, centre), tint * ridge)
    for centre in each.normal(each.uniform(0, side, 2), side / 4, (each.integers(0, 40), 2)):
        radius = int(size * each.uniform(0.15, 0.45))
        cv2.circle(picture, (centre + sun).astype(int).tolist(), radius, (soil * 0.3).tolist(), -1)
        crown = green * each.uniform(0.7, 1.4)
        cv2.circle(picture, centre.astype(int).tolist(), radius, crown.tolist(), -1)
    return picture * (1 + 0.06 * noise(each, side, side, 3)[..., None])


def tissue(style: Generator, each: Generator, art: Artwork, side: int, size: float) -> np.ndarray:
    """Cells that fill the plane, with walls, fibres and holes."""
    stain = _floats([style.uniform(0.6, 0.95), style.uniform(0.3, 0.7), style.uniform(0.55, 0.9)])
    stain = stain if style.random() < 0.6 else colour(style)
    seeds = np.ones((side, side), np.uint8)
    many = int((side / size / log_uniform(style, 0.8, 3)) ** 2) + 2
    seeds[tuple(each.integers(side, size=(2, many)))] = 0
    owner = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1]
    shades = 1 + each.normal(0, style.uniform(0.02, 0.15), (owner.max() + 1, 1))
    picture = (stain * shades).astype(np.float32).take(owner.astype(int), 0)
    walls = cv2.blur(_floats(cv2.Laplacian(_floats(owner), -1) != 0), (3, 3))
    picture = blend(picture, stain * style.uniform(0.5, 1.4), walls * style.random())
    fibres = noise(each, side, side, log_uniform(style, 2, 8), log_uniform(style, 1, 6))
    picture *= 1 + style.uniform(0.02, 0.14) * fibres[..., None]
    holes = noise(each, side, side, size * log_uniform(style, 0.5, 4)) - style.uniform(0.6, 2)
    return blend(picture, np.float32(0.93), (holes * 8).clip(0, 1))


def dish(style: Generator, each: Generator, art: Artwork, side: int, size: float) -> np.ndarray:
    """A smooth medium with print, specks and perhaps its rim."""
    medium = colour(style) * 0.6 + 0.2
    picture = np.tile(medium, (side, side, 1))
    for _ in range(each.integers(1, 5) * (each.random() < 0.5)):
        origin = tuple(each.integers(side, size=2).tolist())
        scribble(each, picture, origin, size * log_uniform(each, 0.4, 2.5))
    if each.random() < 0.5:  # print is often dotted
        dots = (np.indices((side, side)) // max(2, int(size / 9)) % 2).any(0)
        picture[dots] = medium
    picture = np.ascontiguousarray(np.rot90(picture, int(each.integers(4))))
    if each.random() < 0.55:
        radius, angle = side * log_uniform(each, 0.5, 2.5), each.uniform(0, 7)
        away = (radius - side * each.uniform(0, 0.5)) * np.array([np.cos(angle), np.sin(angle)])
        centre = (side / 2 + away).astype(int).tolist()
        for ring in np.sort(each.uniform(0, size * 2, 6)):
            tint = (medium * each.uniform(0.4, 1.4)).tolist()
            cv2.circle(picture, centre, int(radius + ring), tint, int(each.integers(1, 8)))
        surround = [style.choice([0.06, 0.9])] * 3
        cv2.circle(picture, centre, int(radius + size * 2 + side), surround, 2 * side)
    return picture
