"""A kind of object: the pictures of a few specimens, and how much its members differ."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from counting.training.scenes import shapes
from counting.training.scenes.artwork import Artwork
from counting.training.scenes.paint import (
    blend,
    colour,
    log_uniform,
    noise,
    pick,
    recolour,
    scribble,
    texture,
)

SPECIMENS = 7


@dataclass(frozen=True)
class Specimen:
    colour: np.ndarray  # (h, w, 3) in 0-1
    form: np.ndarray  # (h, w, 2): opacity, and the height of its rounded surface in 0-1


@dataclass(frozen=True)
class Kind:
    source: str
    specimens: list[Specimen]
    size: float  # geometric-mean side in pixels
    size_spread: float
    colour_spread: float
    relief: float  # how strongly the scene's light shades it; pictures bring their own shading

    @property
    def extent(self) -> np.ndarray:
        """Typical width and height in pixels."""
        shape = np.mean([specimen.form.shape[1::-1] for specimen in self.specimens], axis=0)
        return shape * self.size / np.sqrt(shape.prod())


def _specimen(rgb: np.ndarray, alpha: np.ndarray, size: float, roundness: float) -> Specimen:
    """Crop a drawing and reduce it to about the size that it will have in the scene."""
    x, y, w, h = cv2.boundingRect((alpha > 0.3).astype(np.uint8))
    picture: np.ndarray = np.dstack([rgb, alpha]).astype(np.float32)[y : y + h, x : x + w]
    scale = min(1, 1.25 * size / np.sqrt(w * h))
    target = max(3, round(w * scale)), max(3, round(h * scale))
    picture = cv2.resize(picture, target, interpolation=cv2.INTER_AREA)
    inside = np.pad(picture[..., 3] > 0.5, 1).astype(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5)[1:-1, 1:-1]
    depth = np.minimum(depth / (depth.max() * roundness + 1e-3), 1)
    dome = cv2.blur(np.sqrt(depth * (2 - depth)), (3, 3))
    return Specimen(picture[..., :3].clip(0, 1), np.dstack([picture[..., 3], dome]))


def _bend(rng: Generator, picture: np.ndarray, amount: float) -> np.ndarray:
    """Warp smoothly, as pose and growth make one animal or fruit differ from the next."""
    height, width = picture.shape[:2]
    picture = np.pad(picture, ((height // 8,), (width // 8,), (0,)))
    rows, columns = picture.shape[:2]
    x, y = np.meshgrid(np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32))
    x += noise(rng, columns, rows, 70) * amount * width
    y += noise(rng, columns, rows, 70) * amount * height
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR)


def _from_pictures(
    rng: Generator, art: Artwork, source: str, size: float, many: int
) -> list[Specimen]:
    families = art.emoji if source == "emoji" else art.cutouts
    sizes = np.array([len(family) if source == "cutout" else 1 for family in families])
    family = families[rng.choice(len(families), p=sizes / sizes.sum())]
    members = [pick(rng, family) for _ in range(SPECIMENS if rng.random() < 0.25 else 1)]
    bend, stretch = (
        rng.choice([0, 0.03, 0.06, 0.09]),
        np.exp(rng.normal(0, rng.choice([0.01, 0.25]))),
    )
    transform = recolour(rng, rng.choice([0, 0, 1.0]))
    if rng.random() < 0.08:  # silhouettes against the light
        transform *= rng.uniform(0.05, 0.3)
    retextured = rng.random() < (0.4 if source == "emoji" else 0.1)
    skin = texture(rng, art, 128, 128, colour(rng)) if retextured else None
    specimens = []
    for _ in range(many):
        picture = _bend(rng, pick(rng, members), bend)
        picture = (
            cv2.resize(picture, None, fx=0.75 * stretch, fy=0.75 / stretch).astype(np.float32) / 255
        )
        rgb = cv2.transform(picture[..., :3], transform)
        if skin is not None:
            shading = 0.45 + cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
            rgb = (
                cv2.resize(skin[rng.integers(32) :, rng.integers(32) :], rgb.shape[1::-1]) * shading
            )
        specimens.append(_specimen(rgb, picture[..., 3] / picture[..., 3].max(), size, 1))
    return specimens


def make_kind(
    rng: Generator,
    art: Artwork,
    size: float,
    unlike: str = "",
    many: int = SPECIMENS,
    shape: shapes.Shape | None = None,
) -> Kind:
    """A random kind of about `size` pixels: of `shape`, or from any source but `unlike`."""
    source = str(rng.choice(["emoji", "cutout", "shape"], p=[0.2, 0.3, 0.5]))
    if shape or source == "shape":
        draw = (
            shape
            or list(shapes.SHAPES)[rng.choice(len(shapes.SHAPES), p=list(shapes.SHAPES.values()))]
        )
        source, seed = draw.__name__, rng.integers(2**32)
        if source == unlike or {source, unlike} <= {"blob", "cell", "stone", "disc"}:
            return make_kind(rng, art, size, unlike, many)
        roundness = 1 if source in ("blob", "turned") else log_uniform(rng, 0.08, 0.6)
        drawings = [
            draw(np.random.default_rng(seed), rng, art)
            for _ in range(2 * many - 1 if source == "card" else many)
        ]
        if (
            source == "blob" and rng.random() < 0.15
        ):  # cells under a microscope: soft, flat, see-through
            blur, opacity = rng.uniform(1, 5), rng.uniform(0.65, 1)
            soften = [
                (np.pad(rgb, ((9, 9), (9, 9), (0, 0)), "edge"), np.pad(mask, 9))
                for rgb, mask in drawings
            ]
            drawings = [
                (rgb, cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur) * opacity)
                for rgb, mask in soften
            ]
            source = "cell"
        specimens = [_specimen(rgb, mask, size, roundness) for rgb, mask in drawings]
        relief = rng.uniform(0, 0.3) if source in ("card", "cell") else rng.uniform(0.2, 1)
    else:
        specimens, relief = _from_pictures(rng, art, source, size, many), rng.uniform(0, 0.5)
    size_spread = rng.choice([0.02, 0.07, 0.14, 0.28, 0.5], p=[0.27, 0.31, 0.22, 0.13, 0.07])
    colour_spread = rng.choice([0.03, 0.12, 0.3, 1], p=[0.3, 0.3, 0.15, 0.25])
    return Kind(source, specimens, size, size_spread, colour_spread, relief)


def kind_of(
    rng: Generator, art: Artwork, shape: shapes.Shape, size: float, spread: float, many: int = 7
) -> Kind:
    """A kind of exactly this shape, nearly flat, whose members keep their drawn colours."""
    seed = rng.integers(2**32)
    drawings = [shape(np.random.default_rng(seed), rng, art) for _ in range(many)]
    specimens = [_specimen(rgb, mask, size * 1.5, 1) for rgb, mask in drawings]
    return Kind(shape.__name__, specimens, size, spread, 0.04, rng.uniform(0, 0.25))


def marked_alikes(rng: Generator, art: Artwork, kind: Kind) -> list[Kind]:
    """Two kinds of one shape that differ in a label, a cap, a pattern or their shade."""
    difference, first = rng.choice(["label", "label", "cap", "pattern", "shade"]), colour(rng)
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    zone = np.abs(y - rng.uniform(-0.1, 0.4)) < rng.uniform(0.2, 0.5)
    zone = y < rng.uniform(-0.7, -0.3) if difference == "cap" else zone
    second = colour(rng)
    while np.linalg.norm(first - second) < 0.3:
        second = colour(rng)
    marks = [np.ascontiguousarray(texture(rng, art, 64, 64, tint)) for tint in (first, second)]
    for mark in marks:
        scribble(rng, mark, (2, 44), rng.uniform(8, 20))
    stripes = np.sin(x * rng.uniform(6, 14)) * np.sin(y * rng.choice([1, rng.uniform(6, 14)]) + 1.5)
    shade = rng.uniform(0.5, 0.75)

    def marked(specimen: Specimen, number: int) -> Specimen:
        size = specimen.colour.shape[1::-1]
        if difference == "shade":
            return replace(specimen, colour=(specimen.colour * 0.8 + 0.2) * shade**number)
        where = (stripes > 0.2) * number if difference == "pattern" else zone
        mark, share = cv2.resize(marks[number], size), cv2.resize(where.astype(np.float32), size)
        return replace(specimen, colour=blend(specimen.colour, mark, share))

    alike = kind.specimens[:1] if kind.source in ("turned", "card", "block") else kind.specimens
    return [
        replace(kind, specimens=[marked(one, number) for one in alike], colour_spread=0.05)
        for number in (0, 1)
    ]


def look_alikes(rng: Generator, kind: Kind) -> list[Kind]:
    """Two kinds that differ in colour alone."""
    first, second = colour(rng), colour(rng)
    while np.linalg.norm(first - second) < 0.35:
        second = colour(rng)
    share = rng.uniform(0.55, 1)

    def dye(specimen: Specimen, tint: np.ndarray) -> Specimen:
        shading = 0.5 + specimen.colour.mean(-1, keepdims=True)
        return replace(specimen, colour=specimen.colour * (1 - share) + tint * shading * share)

    return [
        replace(kind, specimens=[dye(one, tint) for one in kind.specimens], colour_spread=0.05)
        for tint in (first, second)
    ]
