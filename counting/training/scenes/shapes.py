"""Procedural objects.

Each shape takes two generators. `kind` is seeded alike for every object of a kind and makes its
design; `each` makes one object differ from the next. It returns (RGB, mask), both float32.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes.artwork import Artwork
from counting.training.scenes.paint import (
    blend,
    colour,
    log_uniform,
    noise,
    photo_crop,
    pick,
    scribble,
    texture,
)

SIDE = 96
Drawing = tuple[np.ndarray, np.ndarray]
Shape = Callable[[Generator, Generator, Artwork], Drawing]


def _grid(aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in -1..1 over a canvas `aspect` times as wide as it is high."""
    width, height = (max(8, int(SIDE * aspect**power)) for power in (0.5, -0.5))
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    return x.astype(np.float32), y.astype(np.float32)


def _surface(kind: Generator, each: Generator, art: Artwork, like: np.ndarray) -> np.ndarray:
    """One object's own part of a texture that the whole kind shares."""
    height, width = like.shape
    sheet = texture(kind, art, width + 32, height + 32, colour(kind))
    x, y = each.integers(33, size=2)
    return sheet[y : y + height, x : x + width].copy()


def blob(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Balls, seeds, beans, fruit and cells, some with a stalk, cap or nucleus."""
    aspect = 1 if kind.random() < 0.35 else log_uniform(kind, 1, 2.4)
    unlike = kind.choice([0.0, 0.03, 0.07, 0.12])
    x, y = _grid(aspect * np.exp(each.normal(0, unlike)))
    bend = kind.choice([0, 0, kind.uniform(0.3, 1.6)]) * each.uniform(0.4, 1)
    taper = kind.choice([0, kind.uniform(0.1, 0.4)]) * each.uniform(0.2, 1)
    v = (y * (1 + bend * 0.7) + bend * (x**2 - 0.45)) * (1 + taper * (x + 0.6))
    angle, radius = np.arctan2(v, x), np.hypot(x, v) * (1 + 1.5 * unlike)
    for lobes in (2, 3, 5):
        radius *= 1 + each.normal(0, unlike * 1.4 / lobes) * np.cos(
            lobes * angle + each.uniform(0, 7)
        )
    rgb = _surface(kind, each, art, x)
    mask = radius < 1
    detail, tint = kind.random(), colour(kind)
    if detail < 0.25:
        cap_x, cap_y = each.uniform(-0.95, -0.3), each.normal(0, 0.15)
        spikes = 1 + kind.uniform(0, 0.6) * np.cos(7 * np.arctan2(y - cap_y, x - cap_x))
        cap = np.hypot(x - cap_x, y - cap_y) < kind.uniform(0.1, 0.5) * spikes * each.uniform(
            0.3, 1.1
        )
        rgb, mask = blend(rgb, tint, cap), mask | cap
    elif detail < 0.4:
        core = np.hypot(x - each.normal(0, 0.12), v - each.normal(0, 0.12)) / kind.uniform(
            0.25, 0.6
        )
        rgb = blend(rgb, tint, np.clip((1 - core) * kind.uniform(1, 6), 0, 1))
    elif detail < 0.55:
        swirl = np.sin(
            x * each.normal(0, 3) + y * each.normal(0, 3) + 2 * np.sin(2 * y + each.uniform(0, 7))
        )
        rgb = blend(
            rgb, colour(each) if kind.random() < 0.5 else tint, np.clip(swirl * 2 - 0.6, 0, 1)
        )
    return rgb, mask


def stone(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Faceted lumps, each with its own outline."""
    x, y = _grid(log_uniform(kind, 1, 1.8) * each.uniform(0.85, 1.2))
    sides = kind.integers(4, 10)
    angles = (np.arange(sides) + each.uniform(-0.3, 0.3, sides)) * 2 * np.pi / sides
    planes = np.stack([(x * np.cos(a) + y * np.sin(a)) / each.uniform(0.62, 0.9) for a in angles])
    facets = 1 + each.normal(0, kind.uniform(0, 0.2), sides)[planes.argmax(0)] * (
        planes.max(0) > 0.5
    )
    return _surface(kind, each, art, x) * facets[..., None], planes.max(0) < 1


def disc(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Coins, buttons, washers, and the ends of cans, pipes, logs and bars."""
    depth = kind.choice([0, kind.uniform(0.05, 0.5)]) * each.uniform(0.3, 1)
    x, y = _grid(kind.uniform(1, 1.35) / (1 + depth))
    y = (y + 1) * (1 + depth) - 1
    radius = np.hypot(x, y) * (
        1.03 + kind.choice([0, 0.03]) * np.cos(3 * np.arctan2(y, x) + each.uniform(0, 7))
    )
    rgb = _surface(kind, each, art, x)
    shift = each.normal(0, kind.choice([0, 0.06]), 2)
    for edge in sorted(kind.uniform(0.15, 0.92, kind.integers(4)), reverse=True):
        inner = colour(kind) if kind.random() < 0.4 else rgb * kind.uniform(0.2, 1.3)
        rgb = blend(rgb, inner, np.hypot(x - shift[0], y - shift[1]) < edge)
    if kind.random() < 0.2:
        holes = np.hypot(np.abs(x) - 0.25, np.abs(y) - kind.choice([0, 0.25])) < 0.11
        rgb = blend(rgb, rgb * 0.2, holes)
    wall = (np.hypot(x, y - np.clip(y, 0, 2 * depth)) < 0.97) & (radius >= 1) & (y > 0)
    rgb = blend(rgb, colour(kind) * (0.7 - 0.3 * x[..., None] ** 2), wall)
    return rgb, ((radius < 1) | wall) & (
        radius >= kind.choice([0, 0, 0, 0, kind.uniform(0.3, 0.7)])
    )


def turned(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Bottles, jars, pens, screws and capsules: bands of their own width and colour on an axis."""
    x, y = _grid(
        1 / (log_uniform(kind, 1.5, 4) if kind.random() < 0.65 else log_uniform(kind, 4, 14))
    )
    varied = kind.random() < 0.5
    rgb = _surface(kind, each, art, x)
    if varied:
        rgb = rgb * 0.2 + colour(each) * 0.8
    half_width = np.ones_like(x)
    for number, end in enumerate(sorted(kind.uniform(-0.85, 0.5, kind.integers(3)), reverse=True)):
        band = y < end
        half_width[band] = kind.choice([1, kind.uniform(0.3, 0.9)])
        if kind.random() < 0.75:
            rgb = blend(
                rgb, colour(each if varied and number and kind.random() < 0.4 else kind), band
            )
    half_width = cv2.blur(half_width, (1, int(kind.integers(1, 24))))
    if kind.random() < 0.5:
        label = (np.abs(y - kind.uniform(0.2, 0.5)) < kind.uniform(0.1, 0.35)) & (
            np.abs(x) < kind.uniform(0.6, 1.3)
        )
        rgb = blend(rgb, photo_crop(kind, art, *x.shape[::-1]) * 0.5 + colour(kind) * 0.5, label)
        scribble(kind, rgb, (2, int(len(y) * 0.7)), 9)
    across = x / half_width
    gleam = np.exp(-(((across - kind.uniform(-0.5, 0.5)) / 0.15) ** 2)) * kind.uniform(0, 0.5)
    rgb = (
        rgb * (1 - kind.uniform(0.1, 0.5) * np.minimum(across**2, 1))[..., None] + gleam[..., None]
    )
    return rgb, np.abs(across) ** 2 + np.abs(y) ** kind.choice([6, 14, 60]) < 1


def card(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Books, packets, labels, tiles and windows. Often each bears a different picture."""
    design = each if kind.random() < 0.6 else kind
    aspect = log_uniform(kind, 0.55, 1.7) if kind.random() < 0.85 else log_uniform(kind, 0.12, 0.5)
    x, y = _grid(aspect * np.exp(each.normal(0, kind.choice([0, 0.15]))))
    height, width = x.shape
    style, border, margin = kind.random(), colour(kind), kind.choice([0, kind.uniform(3, 11)])
    words, emblem, panes = kind.integers(4), kind.random() < 0.55, kind.random() < 0.12
    rgb = (
        photo_crop(design, art, width, height)
        if style < 0.45
        else texture(design, art, width, height, colour(design))
    )
    if emblem:
        sprite = pick(design, pick(design, art.cutouts if design.random() < 0.5 else art.emoji))
        w, h = int(width * design.uniform(0.4, 0.8)), int(height * design.uniform(0.4, 0.8))
        sprite = cv2.resize(sprite, (w, h)).astype(np.float32) / 255
        place = np.s_[(height - h) // 2 :, (width - w) // 2 :]
        rgb[place][:h, :w] = blend(rgb[place][:h, :w], sprite[..., :3], sprite[..., 3])
    for _ in range(words):
        scribble(
            design,
            rgb,
            (int(design.integers(12)), int(design.integers(height))),
            design.uniform(7, 16),
        )
    if style < 0.2:
        rgb = blend(colour(design), np.float32(0.92), rgb.mean(-1))
    frame = np.minimum((1 - np.abs(x)) * width, (1 - np.abs(y)) * height) < 2 * margin
    frame |= panes & ((np.abs(x) < 0.05) | (np.abs(y) < 0.05))
    return blend(rgb, border if style > 0.6 else border * 0.15 + 0.8, frame), x**40 + y**40 < 1


def block(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Crates, bricks and vehicles from above: one body with repeated or dark parts."""
    x, y = _grid(log_uniform(kind, 1, 2.8) * each.uniform(0.92, 1.08))
    rgb = _surface(kind, each, art, x)
    if kind.random() < 0.6:
        rgb = rgb * 0.15 + colour(each) * 0.85
    style, corner = kind.random(), kind.choice([4, 8, 30])
    if style < 0.4:
        for centre, half in ((each.uniform(0.2, 0.4), 0.13), (each.uniform(-0.75, -0.5), 0.09)):
            pane = (np.abs(x - centre + 0.15 * y**2 * np.sign(centre)) < half) & (np.abs(y) < 0.78)
            rgb = blend(rgb, np.float32(each.uniform(0.03, 0.25)), pane)
    elif style < 0.7:
        rows = kind.integers(1, 3)
        columns = round(rows * x.shape[1] / x.shape[0])
        u, v = (x + 1) * columns % 2 - 1, (y + 1) * rows % 2 - 1
        rgb = (
            rgb
            * (1 + (np.hypot(u, v) < 0.6) * (0.5 * (u + v) + kind.uniform(-0.5, 0.2)))[..., None]
        )
    if style > 0.4:
        rgb = blend(rgb, rgb * kind.uniform(0.4, 0.8), y > each.uniform(0.2, 1))
        rgb = blend(rgb, rgb * kind.uniform(0.6, 0.9), x > each.uniform(0.5, 1.1))
    return rgb, np.abs(x) ** corner + np.abs(y) ** corner < 1


def joined_pair(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Glasses, dumbbells and wings: two mirrored lobes that make one object."""
    x, y = _grid(kind.uniform(2.2, 3.2))
    design = each if kind.random() < 0.6 else kind
    power, bridge = design.uniform(2, 4), kind.uniform(-0.6, 0)
    lobe = (np.abs((np.abs(x) - 0.54) / 0.45) ** power + np.abs(y) ** power) ** (1 / power)
    rim, fill = colour(design) * design.uniform(0.2, 1), colour(design) * design.uniform(0.2, 1)
    rgb = blend(
        np.tile(rim, (*x.shape, 1)),
        fill * (1 + 0.4 * y[..., None]),
        lobe < design.uniform(0.7, 0.92),
    )
    return rgb, (lobe < 1) | (np.abs(y - bridge) < design.uniform(0.08, 0.2))


def limbed(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Insects, birds, starfish, aircraft and tools: a slim body with pairs of thin limbs."""
    x, y = _grid(1)
    half = kind.uniform(0.75, 0.98)
    trunk = (x / half) ** 6 + (y / log_uniform(kind, 0.08, 0.22)) ** 2 < 1
    roots = kind.uniform(-0.2, 0.25), -half * kind.uniform(0.7, 0.85), kind.uniform(-0.6, 0.6)
    lengths = kind.uniform(0.65, 1), kind.uniform(0.25, 0.45), kind.uniform(0.2, 0.9)
    limbs, sweep = np.zeros_like(trunk), kind.uniform(-0.65, 0.15)
    for root, length in list(zip(roots, lengths, strict=True))[: kind.choice([1, 2, 2, 2, 3])]:
        thickness = (
            log_uniform(kind, 0.11, 0.24)
            * length**0.5
            * (1 - kind.uniform(0.3, 0.8) * np.abs(y) / length)
        )
        limbs |= (np.abs(x - root - (sweep + each.normal(0, 0.05)) * np.abs(y)) < thickness) & (
            np.abs(y) < length
        )
    pale = np.full((*x.shape, 3), kind.uniform(0.75, 1), np.float32)
    rgb = pale if kind.random() < 0.6 else _surface(kind, each, art, x)
    rgb = blend(rgb, rgb * each.choice([1, each.uniform(0.55, 1)]), limbs & ~trunk)
    marked = trunk & (
        np.abs(x - each.uniform(-1, 1)) < each.choice([0, 0.2, 1], p=[0.4, 0.45, 0.15])
    )
    return blend(rgb, colour(each), marked), trunk | limbs


def worm(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Long and bent: worms, roots, pods and rod-shaped cells."""
    x, y = _grid(1)
    bend = kind.uniform(0, 0.5) * np.sin(x * each.uniform(1, 3.5) + each.uniform(0, 7))
    thickness = log_uniform(kind, 0.06, 0.25) * np.sqrt((1 - x**8).clip(0))
    return _surface(kind, each, art, x), np.abs(y - bend) < thickness


def spot(tint: np.ndarray) -> Shape:
    """Colonies and droplets of about one colour: see-through, with a soft edge or a core."""

    def draw(kind: Generator, each: Generator, art: Artwork) -> Drawing:
        x, y = _grid(np.exp(each.normal(0, 0.04)))
        radius = np.hypot(x, y) * (
            1.05 + kind.uniform(0, 0.06) * noise(each, x.shape[1], len(x), 14)
        )
        core = np.exp(-((radius / kind.uniform(0.15, 0.9)) ** 2)) * kind.uniform(-0.1, 0.3)
        opacity = ((1 - radius) * log_uniform(kind, 2.5, 25)).clip(0, 1) * kind.uniform(0.55, 1)
        return tint * np.exp(kind.normal(0, 0.06, 3)) * (1 - core[..., None]), opacity

    return draw


def nucleus(tint: np.ndarray) -> Shape:
    """Stained ovals of about one colour, from solid to grainy and hollow."""

    def draw(kind: Generator, each: Generator, art: Artwork) -> Drawing:
        x, y = _grid(log_uniform(each, 1, kind.uniform(1.2, 2.2)))
        width, height = x.shape[::-1]
        radius = np.hypot(x, y) * (1.08 + kind.uniform(0, 0.08) * noise(each, width, height, 35))
        grain = noise(each, width, height, kind.uniform(6, 18)) * kind.uniform(0.02, 0.3)
        pallor = (1 - radius**3).clip(0) * kind.uniform(0, 0.8) * each.random()
        rgb = tint * np.exp(each.normal(0, 0.15)) * (1 + grain + pallor)[..., None]
        return rgb, ((1 - radius) * kind.uniform(4, 20)).clip(0, 1)

    return draw


def _skin(rng: Generator) -> np.ndarray:
    return np.array([0.9, 0.68, 0.55], np.float32) * rng.uniform(0.4, 1.05)


def head(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """Seen from any side, bare or under a hat."""
    x, y = _grid(0.82)
    hair = np.array([1, 0.85, 0.75]) * log_uniform(each, 0.04, kind.choice([0.15, 0.6]))
    hair = colour(each) if each.random() < 0.12 else hair
    facing = each.uniform(-2, 2)
    face = np.hypot((x - facing * 0.6) / 0.8, (y - 0.45) / each.uniform(0.7, 1)) < 1
    eyes = np.hypot((np.abs(x - facing * 0.6) - 0.33) / 2, y - 0.1) < 0.09
    rgb = blend(np.tile(np.float32(hair), (*x.shape, 1)), _skin(each), face)
    return blend(rgb, rgb * 0.45, eyes) * (1 - 0.15 * x[..., None]), np.hypot(x, y) < 1


def body(kind: Generator, each: Generator, art: Artwork) -> Drawing:
    """A standing figure from the neck down, perhaps with a bag."""
    x, y = _grid(0.36)
    skin, stride = _skin(each), each.uniform(-0.1, 0.5)
    shirt = texture(each, art, x.shape[1], len(x), colour(each))
    torso = (np.abs(x) / 0.72) ** 4 + (np.abs(y + 0.5) / 0.46) ** 4 < 1
    arms = (np.abs(np.abs(x) - 0.78 - 0.1 * y) < 0.16) & (y > -0.82) & (y < each.uniform(-0.3, 0.1))
    legs = (np.abs(np.abs(x) - 0.3 - stride * y) < 0.3 - 0.12 * y) & (y > -0.12)
    neck = (np.abs(x) < 0.2) & (y < -0.9)
    bag = np.hypot((x - each.uniform(-0.7, 0.7)) / 0.4, (y - each.uniform(-0.6, 0.2)) / 0.17) < 1
    bag &= each.random() < 0.4
    rgb = blend(shirt, colour(each) * each.uniform(0.2, 0.9), legs & ~torso)
    bare = neck | (arms & (y > each.uniform(-0.7, 0))) | (legs & (y > each.uniform(0.2, 1.6)))
    rgb = blend(blend(rgb, skin, bare), colour(each) * 0.5, bag | (y > 0.92))
    return rgb, torso | arms | legs | neck | bag


SHAPES: dict[Shape, float] = {
    blob: 0.27, stone: 0.07, disc: 0.16, turned: 0.18, card: 0.15, block: 0.12, joined_pair: 0.05,
}  # fmt: skip
