"""Scenes like the photos of labs, orchards and streets, in pairs: two windows of one large photo.

The first window holds objects to box. The second has the same kind of ground and few or none.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from counting.training.scenes import grounds, shapes
from counting.training.scenes.artwork import Artwork
from counting.training.scenes.canvas import Canvas
from counting.training.scenes.generator import (
    CLUTTER,
    LEAST_VISIBLE,
    LOOK_ALIKE,
    MAIN,
    Scene,
    Scenes,
    paste_apart,
)
from counting.training.scenes.kinds import Kind, Specimen, kind_of, make_kind, marked_alikes
from counting.training.scenes.layouts import make_layout
from counting.training.scenes.paint import log_uniform, noise
from counting.training.scenes.surroundings import make_ground, photograph

SIZES = 26, 54  # of the main kind, in pixels


@dataclass(frozen=True)
class Shot:
    """What one window is drawn from. `style` is seeded alike for both windows."""

    style: Generator
    each: Generator
    art: Artwork
    side: int
    size: float
    bare: bool  # whether it shows none of the objects

    def canvas(self, *choices: Callable[..., np.ndarray]) -> Canvas:
        paint = choices[self.style.integers(len(choices))]
        ground = paint(self.style.spawn(1)[0], self.each, self.art, self.side, self.size)
        return Canvas(np.ascontiguousarray(ground, np.float32))

    def kind(self, **options: shapes.Shape | None) -> Kind:
        return make_kind(self.style.spawn(1)[0], self.art, self.size, shape=options.get("shape"))

    def scattered(self, many: int, spread: float, gap: float) -> np.ndarray:
        """Places whose scales span a factor of `spread` each way, `gap` of their sizes apart."""
        scales = spread ** self.each.uniform(-1, 1, many)
        scales[:2] = 1  # something to box
        places = np.column_stack(
            [self.each.uniform(0, self.side, (many, 2)), scales, self.each.uniform(0, 7, many)]
        )
        kept: list[int] = []
        for number, place in enumerate(places[: many * (not self.bare)]):
            room = (places[kept, 2] + place[2]) / 2 * self.size * gap
            if (np.linalg.norm(places[kept, :2] - place[:2], axis=1) > room).all():
                kept.append(number)
        return places[sorted(kept, key=lambda number: -scales[number])]

    def paste(self, canvas: Canvas, kind: Kind, places: np.ndarray, label: int = MAIN) -> Canvas:
        for place in places:
            canvas.paste(self.each, kind, label, place)
        return canvas


def _any_ground(style: Generator, each: Generator, art: Artwork, side: int, _: float) -> np.ndarray:
    return make_ground(style if each.random() < 0.5 else each, art, side, None)


def few_among_many(shot: Shot) -> Canvas:
    """A few objects on foliage, a town or any ground, among crowds of other things."""
    kind = shot.kind()
    canvas = shot.canvas(grounds.foliage, grounds.town, grounds.town, _any_ground)
    places = shot.scattered(int(log_uniform(shot.each, 2, 22)), shot.style.uniform(1, 1.8), 0.8)
    for _ in range(shot.each.integers(3)):
        size = shot.size * log_uniform(shot.each, 0.5, 1.8)
        other = make_kind(shot.each, shot.art, size, kind.source, 2)
        spots = make_layout(shot.each, shot.side, other.extent).places
        spots = spots[: shot.each.integers(3, 30)]
        paste_apart(shot.each, canvas, other, CLUTTER, spots, places, 0.8 * shot.size)
    return shot.paste(canvas, kind, places)


def many_sizes(shot: Shot) -> Canvas:
    """Any kind, from a third to three times the usual size."""
    kind = replace(shot.kind(), size_spread=0.06)
    canvas = shot.canvas(_any_ground, _any_ground, grounds.dish, grounds.town)
    many, gap = int(log_uniform(shot.each, 8, 140)), shot.style.uniform(0.7, 1.1)
    return shot.paste(canvas, kind, shot.scattered(many, shot.style.uniform(2, 3.4), gap))


def cultures(shot: Shot) -> Canvas:
    """Faint, soft spots of several strains and sizes that run into each other."""
    canvas, shade = shot.canvas(grounds.dish), shot.style.choice([0.6, 0.75, 1.4])
    tint = np.median(canvas.colour, (0, 1)) * shade * np.exp(shot.style.normal(0, 0.12, 3))
    strains = [kind_of(shot.style, shot.art, shapes.spot(tint), shot.size, 0.05) for _ in range(2)]
    places = shot.scattered(int(log_uniform(shot.each, 4, 70)), shot.style.uniform(1.2, 3.6), 0.45)
    large = places[:, 2] > shot.style.uniform(1.2, 3)
    return shot.paste(shot.paste(canvas, strains[0], places[large]), strains[1], places[~large])


def packed_cells(shot: Shot) -> Canvas:
    """Nuclei or cells in tissue, from scattered to touching."""
    canvas = shot.canvas(grounds.tissue)
    tint = np.median(canvas.colour, (0, 1)) * shot.style.uniform([0.2, 0.1, 0.45], [0.7, 0.6, 1])
    kind = kind_of(shot.style, shot.art, shapes.nucleus(tint), shot.size, 0.12)
    many, spread = int(log_uniform(shot.each, 12, 500)), shot.style.uniform(1.05, 1.6)
    places = shot.scattered(many, spread, shot.style.uniform(0.65, 0.95))
    if shot.style.random() < 0.5:  # cells of another stain, which are not asked for
        others = kind_of(shot.style, shot.art, shapes.nucleus(tint[::-1] + 0.3), shot.size, 0.1)
        spots = replace(shot, bare=False).scattered(int(shot.each.integers(3, 30)), 1.3, 0.7)
        paste_apart(shot.each, canvas, others, CLUTTER, spots, places, 0.8 * shot.size)
    return shot.paste(canvas, kind, places)


def crowd(shot: Shot) -> Canvas:
    """Heads on bodies, in strong perspective. Only the heads count."""
    heads = kind_of(shot.style, shot.art, shapes.head, shot.size, 0.08, many=12)
    bodies = kind_of(shot.style, shot.art, shapes.body, shot.size * 3.4, 0.05, many=14)
    canvas, each = shot.canvas(_any_ground, grounds.town, grounds.foliage), shot.each
    far, near = log_uniform(each, 0.33, 0.9), log_uniform(each, 1, 2.6)
    horizon = each.choice([-0.1, each.uniform(0, 0.5)])
    many = int(log_uniform(each, 8, 170)) * (not shot.bare)
    depth = np.sort(each.random(many) ** each.uniform(1, 3))
    x, y = each.uniform(0, shot.side, many), (horizon + depth * (1.05 - horizon)) * shot.side
    groups = noise(each, shot.side, shot.side, shot.side / 3)
    standing = groups[y.clip(0, shot.side - 1).astype(int), x.astype(int)] > each.uniform(-2, 0.3)
    for across, down, scale in np.column_stack([x, y, far + depth * (near - far)])[standing]:
        below = down + scale * (shot.size * 0.4 + bodies.extent[1] / 2)
        canvas.paste(each, bodies, CLUTTER, np.array([across, below, scale, each.normal(0, 0.04)]))
        canvas.paste(each, heads, MAIN, np.array([across, down, scale, each.normal(0, 0.15)]))
    return canvas


def shelf(shot: Shot) -> Canvas:
    """Two kinds of one shape, told apart by a label, a pattern or a shade."""
    shape = (None, shapes.turned, shapes.turned, shapes.card)[shot.style.integers(4)]
    kinds = marked_alikes(shot.style, shot.art, shot.kind(shape=shape))
    layout = make_layout(shot.each, shot.side, kinds[0].extent)
    canvas, places = Canvas(make_ground(shot.each, shot.art, shot.side, None)), layout.places
    mixed = shot.each.random(len(places))
    order = mixed if shot.each.random() < 0.4 else places[:, shot.each.integers(2)] / shot.side
    for place, is_second in zip(
        places, order < shot.each.uniform(0.3, 0.7) + shot.bare, strict=True
    ):
        canvas.paste(shot.each, kinds[int(is_second)], LOOK_ALIKE if is_second else MAIN, place)
    return canvas


def slender(shot: Shot) -> Canvas:
    """Thin limbs and long bends, which only the outliner needs to be taught."""
    shape = shapes.limbed if shot.style.random() < 0.8 else shapes.worm
    kind = replace(
        kind_of(shot.style, shot.art, shape, shot.size, 0), relief=shot.style.uniform(0, 0.5)
    )
    canvas = shot.canvas(_any_ground, grounds.town, grounds.town, grounds.dish)
    canvas.colour += (shot.style.uniform(0.5, 0.85) - canvas.colour) * shot.style.choice(
        [0, 0.5, 0.75]
    )
    places = shot.scattered(int(shot.each.integers(6, 60)), 1.3, 0.85)
    rods = kind_of(shot.each, shot.art, shapes.turned, shot.size * 0.3, 0.4)
    shot.paste(canvas, rods, shot.scattered(int(shot.each.integers(2, 50)), 1.5, 0.2), CLUTTER)
    offset, depth = (
        shot.style.normal(0, shot.size * 0.09, 2),
        shot.style.choice([0.1, 0.6, 0.9, 0.9]),
    )
    for place in places:  # each with a hard shadow, as in sunlight
        specimen = kind.specimens[shot.each.integers(len(kind.specimens))]
        shadow = Specimen(np.full_like(specimen.colour, 0.1), specimen.form * np.float32(depth))
        canvas.paste(
            shot.each, replace(kind, specimens=[shadow]), CLUTTER, np.add(place, [*offset, 0, 0])
        )
        canvas.paste(shot.each, replace(kind, specimens=[specimen]), MAIN, place)
    return canvas


Theme = Callable[[Shot], Canvas]
THEMES: dict[Theme, float] = {
    few_among_many: 0.3, many_sizes: 0.13, cultures: 0.12, packed_cells: 0.11, crowd: 0.16, shelf: 0.18,
}  # fmt: skip


@dataclass(frozen=True)
class TradeScenes(Scenes):
    art: Artwork
    side: int
    theme: Theme | None = None  # by default, any of THEMES
    sizes: tuple[float, float] = SIZES

    def __getitem__(self, number: int) -> Scene:
        second = number % 2
        style, camera = (np.random.default_rng([self.seed, number - second, n]) for n in (0, 1))
        each = np.random.default_rng([self.seed, number, 2])
        theme = self.theme or list(THEMES)[style.choice(len(THEMES), p=list(THEMES.values()))]
        size, bare = log_uniform(style, *self.sizes), bool(second and each.random() < 0.4)
        canvas = theme(Shot(style, each, self.art, self.side, size, bare))
        flat = theme in (cultures, packed_cells) and style.random() < 0.8  # lit from behind
        pixels = photograph(camera, canvas.colour if flat else canvas.lit(camera, size), size / 9)
        return Scene(pixels, *canvas.objects(LEAST_VISIBLE), boxes_back=second)
