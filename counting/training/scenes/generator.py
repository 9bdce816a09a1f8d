"""The seeded scene generator: a scene depends only on its recipe, seed and number."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from counting.training.scenes.artwork import Artwork
from counting.training.scenes.canvas import Canvas
from counting.training.scenes.kinds import Kind, look_alikes, make_kind
from counting.training.scenes.layouts import make_layout
from counting.training.scenes.paint import log_uniform
from counting.training.scenes.shapes import Shape
from counting.training.scenes.surroundings import make_ground, photograph

LEAST_VISIBLE = 0.28  # an object counts if this share of it shows
MAIN, LOOK_ALIKE, OTHER, CLUTTER = 0, 1, 2, -1
SIBLING_PERIOD = 4


@dataclass(frozen=True)
class SceneRecipe:
    side: int
    sizes: tuple[float, float]  # range of the main kind's geometric-mean side, in pixels
    look_alike: float = 0.0  # share of scenes whose main kind comes in two colours
    other_kind: float = 0.0  # share of scenes with a second, different kind
    empty: float = 0.0  # share of scenes with no object, and again with only one to three
    siblings: bool = False
    shape: Shape | None = None  # of the main kind; by default any


@dataclass(frozen=True)
class Scene:
    pixels: np.ndarray  # (side, side, 3) uint8
    objects: np.ndarray  # of canvas.OBJECT
    masks: np.ndarray | None = None  # value n marks the nth object
    boxes_back: int = 0  # how many scenes back another one shows the same kinds, to lend its boxes


@dataclass(frozen=True)
class Scenes:
    """The first `length` scenes of a seed, each made when it is asked for."""

    seed: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, number: int) -> Scene:
        raise NotImplementedError


def is_sibling(number: int) -> bool:
    """Whether a scene shows the kinds of the one before it, to teach examples from another photo."""
    return number % SIBLING_PERIOD == SIBLING_PERIOD - 1


def _make_kinds(rng: Generator, art: Artwork, recipe: SceneRecipe) -> dict[int, Kind]:
    main = make_kind(rng, art, log_uniform(rng, *recipe.sizes), shape=recipe.shape)
    kinds = dict(enumerate(look_alikes(rng, main) if rng.random() < recipe.look_alike else [main]))
    if rng.random() < recipe.other_kind:
        kinds[OTHER] = make_kind(rng, art, main.size * log_uniform(rng, 0.55, 1.5), main.source)
    return kinds


def paste_apart(
    rng: Generator,
    canvas: Canvas,
    kind: Kind,
    label: int,
    places: np.ndarray,
    taken: np.ndarray,
    gap: float,
) -> None:
    distances = np.linalg.norm(places[:, None, :2] - taken[:, :2], axis=2)
    for place in places[(distances > gap).all(1)]:
        canvas.paste(rng, kind, label, place)


def _add_clutter(
    rng: Generator, art: Artwork, canvas: Canvas, main: Kind, taken: np.ndarray, crowded: bool
) -> None:
    """Things that are never counted: a few large ones and, if `crowded`, odd ones and rows of others."""

    def anywhere() -> np.ndarray:
        return np.array([[*rng.uniform(0, canvas.side, 2), 1, rng.normal(0, 0.7)]])

    for _ in range(rng.integers(1, 4) * (rng.random() < 0.35 and main.size * 3 < canvas.side)):
        size = min(main.size * rng.uniform(2.2, 6), canvas.side)
        canvas.paste(rng, make_kind(rng, art, size, main.source, 1), CLUTTER, anywhere()[0])
    for _ in range(rng.integers(2, 9) * crowded):
        odd = make_kind(rng, art, main.size * log_uniform(rng, 0.4, 1.8), main.source, 1)
        places = anywhere()
        if rng.random() < 0.3:
            step = (
                np.array([np.cos(places[0, 3]), np.sin(places[0, 3]), 0, 0])
                * odd.extent[0]
                * rng.uniform(0.9, 1.8)
            )
            places = places + np.arange(-4, rng.integers(-1, 6))[:, None] * step
        paste_apart(rng, canvas, odd, CLUTTER, places, taken, 0.7 * main.size)


def make_scene(art: Artwork, recipe: SceneRecipe, seed: int, number: int) -> Scene:
    sibling = recipe.siblings and is_sibling(number)
    kinds = _make_kinds(np.random.default_rng([seed, number - sibling, 0]), art, recipe)
    rng, main = np.random.default_rng([seed, number, 1]), kinds[MAIN]
    # Most siblings share a camera, and some a ground, as two windows of one large photo do.
    camera, ground = (
        np.random.default_rng([seed, number - (sibling and rng.random() < share), stream])
        for stream, share in ((2, 0.8), (3, 0.4))
    )
    layout = make_layout(rng, recipe.side, main.extent)
    canvas = Canvas(make_ground(ground, art, recipe.side, layout.area))

    places, emptiness = layout.places.copy(), rng.random()
    empty = 0.25 if sibling else recipe.empty
    if emptiness < 2 * empty:
        places = places[
            np.sort(rng.permutation(len(places))[: rng.integers(1, 4) * (emptiness > empty)])
        ]
    if sibling and rng.random() < 0.4:
        places[:, 2] *= log_uniform(rng, 0.65, 1.2)
    labels = np.full(len(places), MAIN)
    if LOOK_ALIKE in kinds:
        order = (
            rng.random(len(places))
            if rng.random() < 0.6
            else places[:, rng.integers(2)] / recipe.side
        )
        labels[order < rng.uniform(0.3, 0.7)] = LOOK_ALIKE

    if recipe.other_kind or len(places) > 8:
        crowded = rng.random() < (0.45 if sibling else 0.2) and (
            recipe.other_kind > 0 or len(places) > 30
        )
        _add_clutter(rng, art, canvas, main, places, crowded)
    if sibling and OTHER not in kinds and rng.random() < 0.5:
        stranger = make_kind(rng, art, main.size * log_uniform(rng, 0.55, 1.5), main.source)
        others = make_layout(rng, recipe.side, stranger.extent).places
        paste_apart(rng, canvas, stranger, CLUTTER, others, places, 0.8 * main.size)
    if OTHER in kinds:
        if rng.random() < 0.5 and len(places) > 3 and kinds[OTHER].size < 1.2 * main.size:
            labels[rng.random(len(places)) < rng.uniform(0.08, 0.55)] = OTHER
        else:
            others = make_layout(rng, recipe.side, kinds[OTHER].extent).places
            paste_apart(rng, canvas, kinds[OTHER], OTHER, others, places, 0.8 * main.size)
    for label, place in zip(labels, places, strict=True):
        canvas.paste(rng, kinds[label], label, place)

    most_blur = np.clip(min(main.size, main.extent.min() * 1.4) / 7.5, 1.01, 8)
    pixels = photograph(camera, canvas.lit(camera, main.size), most_blur)
    return Scene(pixels, *canvas.objects(LEAST_VISIBLE), boxes_back=int(sibling))


@dataclass(frozen=True)
class GeneratedScenes(Scenes):
    art: Artwork
    recipe: SceneRecipe

    def __getitem__(self, number: int) -> Scene:
        return make_scene(self.art, self.recipe, self.seed, number)
