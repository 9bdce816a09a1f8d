"""Where the objects of a scene lie: rows, piles or scatter, often confined and in perspective."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.paint import log_uniform, noise

MOST_OBJECTS = 2500


@dataclass(frozen=True)
class Layout:
    places: np.ndarray  # (N, 4) x, y, scale and angle, from the farthest object to the nearest
    area: np.ndarray | None  # a mask of the tray or bowl that holds them


def _lattice(
    rng: Generator, reach: float, step: np.ndarray, stagger: float, jitter: float
) -> np.ndarray:
    columns, rows = (np.arange(-int(reach / size) - 1, int(reach / size) + 2) for size in step)
    x, y = np.meshgrid(columns + rng.random(), rows + rng.random())
    x += (np.arange(len(rows)) % 2 * stagger if stagger >= 0 else rng.random(len(rows)))[:, None]
    points = np.stack([x.ravel(), y.ravel()], axis=1)
    return (points + rng.normal(0, jitter, points.shape)) * step


def _area(rng: Generator, side: int) -> np.ndarray:
    centre, size = tuple(rng.uniform(0.25, 0.75, 2) * side), tuple(rng.uniform(0.45, 1.3, 2) * side)
    outline = centre, size, rng.normal(0, 15)
    mask = np.zeros((side, side), np.uint8)
    if rng.random() < 0.5:
        return cv2.ellipse(mask, outline, 1, -1)
    return cv2.fillConvexPoly(mask, cv2.boxPoints(outline).astype(np.int32), 1)


def make_layout(rng: Generator, side: int, extent: np.ndarray) -> Layout:
    """Places on a square of `side` pixels for objects `extent` wide and high."""
    size, reach = float(np.sqrt(extent.prod())), side * 1.1
    tall = extent[1] > 1.5 * extent[0]
    style = rng.choice(
        ["rows", "pile", "scatter"], p=[0.6, 0.18, 0.22] if tall else [0.3, 0.37, 0.33]
    )
    turn = 0.0
    if style == "rows":
        gaps = [
            rng.choice([rng.uniform(0.88, 1.08), rng.uniform(1.02, 1.3), rng.uniform(1.1, 2)])
            for _ in "xy"
        ]
        gaps[1] = rng.uniform(0.5, 0.9) if rng.random() < (0.3 if tall else 0.15) else gaps[1]
        stagger = rng.choice([0, 0, 0.5, -1])
        points = _lattice(rng, reach, extent * gaps, stagger, rng.choice([0, 0.02, 0.06]))
        points = points[rng.random(len(points)) < rng.choice([1, 1, 0.9, 0.6])]
        turn = rng.choice([0, rng.normal(0, 0.1), rng.uniform(0, 2 * np.pi)], p=[0.35, 0.35, 0.3])
        spin = rng.choice([0, 0.04, 0.15, 9 if extent.max() < 1.5 * extent.min() else 0])
    elif style == "pile":
        step = size * rng.uniform(0.72, 1.1) * np.array([1, 0.88])
        points = _lattice(rng, reach, step, 0.5, rng.uniform(0.04, 0.22))
        spin = rng.choice([0.1, 0.4, 9], p=[0.15, 0.15, 0.7])
    else:
        points = _lattice(
            rng, reach, np.full(2, size * rng.uniform(1, 1.6)), -1, rng.uniform(0.1, 0.35)
        )
        points = points[rng.random(len(points)) < log_uniform(rng, 0.1, 1)]
        spin = rng.choice([0.05, 0.3, 9], p=[0.2, 0.25, 0.55])
    spun = turn if style == "rows" else rng.uniform(0, np.pi)
    points = points @ np.array([[np.cos(spun), np.sin(spun)], [-np.sin(spun), np.cos(spun)]])

    slope = rng.choice([0, rng.uniform(0, 0.5), rng.uniform(0.4, 1.4)], p=[0.45, 0.35, 0.2])
    distance = 1 - slope * (points @ [rng.normal(0, 0.25), 1]) / side
    points, scale = points[distance > 0.5], 1 / distance[distance > 0.5]
    points = points * scale[:, None] + side / 2
    kept = (np.abs(points - side / 2) < side / 2 + size * 0.3).all(1)

    x, y = points.clip(0, side - 1).astype(int).T
    area, confinement = None, rng.random()
    if confinement < 0.4:
        area = _area(rng, side)
        kept &= area[y, x] > 0
    elif confinement < 0.55:
        kept &= noise(rng, side, side, side / rng.uniform(1, 4))[y, x] > rng.uniform(-0.6, 0.6)
    elif confinement < 0.7:
        kept &= (np.abs(points - side / 2) < side / 2 - extent * 0.55).all(1)
    places = np.column_stack([points, scale, turn + rng.normal(0, spin, len(points))])[kept]
    order = places[:, 1] + rng.normal(0, size * (3 if spin > 1 else 0.05), len(places))
    return Layout(places[np.argsort(order)][-MOST_OBJECTS:], area)
