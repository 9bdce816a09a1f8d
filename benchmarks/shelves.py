"""Shelves of two drinks that share a shape, each turned at random and unevenly lit."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.pictures import Picture

Colour = tuple[int, int, int]
RED, WHITE, BLACK, GOLD = (200, 25, 35), (240, 240, 240), (25, 22, 22), (215, 170, 70)
CAN, ROWS, COLUMNS = (44, 84), 4, 16


class Drink(NamedTuple):
    body: Colour = RED
    ink: Colour = WHITE
    band: Colour | None = None  # at the top
    striped: bool = False


RIVALS = {
    "body": Drink(body=(190, 190, 195), ink=RED),
    "lettering": Drink(ink=BLACK),
    "band": Drink(band=GOLD),
    "stripes": Drink(striped=True),
    "shade": Drink(body=(140, 18, 28)),
}


def _can(rng: Generator, drink: Drink) -> np.ndarray:
    label = np.full((168, 280, 3), drink.body, np.uint8)
    if drink.striped:
        label[np.arange(168) % 24 < 7] = np.multiply(drink.body, 0.55)
    if drink.band:
        label[:38] = drink.band
    for left in 8, 148:
        cv2.putText(label, "Fizzo", (left, 95), cv2.FONT_HERSHEY_SCRIPT_COMPLEX, 1.5, drink.ink, 4)
        cv2.ellipse(label, (left + 60, 105), (58, 22), -8, 10, 170, drink.ink, 5)
    label[:10] = label[-6:] = 185
    across = np.linspace(-0.99, 0.99, 88)
    turned = ((np.arcsin(across) / (2 * np.pi) + rng.random()) * 280).astype(int) % 280
    gleam = rng.uniform(20, 90) * np.exp(-(((across - rng.normal(-0.3, 0.15)) / 0.1) ** 2))
    lit = label[:, turned] * (1 - 0.65 * across**2)[:, None] + gleam[:, None]
    return cv2.resize(lit * rng.uniform(0.9, 1.05), CAN, interpolation=cv2.INTER_AREA)


def shelf(rival: Drink, random_seed: int = 0) -> Picture:
    """Kind 0 is the plain drink. Most cans stand beside their own kind."""
    rng, (width, height) = np.random.default_rng(random_seed), CAN
    pixels = rng.normal(45, 4, (ROWS * (height + 34) + 10, COLUMNS * (width + 2) + 20, 3))
    boxes, kinds, kind = [], [], 0
    for row in range(ROWS):
        bottom = (row + 1) * (height + 34) - 12
        pixels[bottom : bottom + 14] = 205
        for left in range(10, pixels.shape[1] - width - 5, width + 2):
            kind ^= rng.random() < 0.3
            if rng.random() < 0.93:
                can = _can(rng, rival if kind else Drink())
                pixels[bottom - height : bottom, left : left + width] = can
                boxes.append([left, bottom - height, left + width, bottom])
                kinds.append(kind)
    light = cv2.resize(rng.uniform(0.75, 1.1, (3, 3)), pixels.shape[1::-1])[..., None]
    pixels = cv2.GaussianBlur(pixels * light, (0, 0), 0.7) + rng.normal(0, 3, pixels.shape)
    order = rng.permutation(len(boxes))
    placed = np.array(boxes, float)[order]
    points = placed.reshape(-1, 2, 2).mean(1)
    return Picture(pixels.clip(0, 255).astype(np.uint8), points, placed, np.array(kinds)[order])
