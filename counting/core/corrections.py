"""A person's corrections to found dots.

A correction belongs to a place, so it outlives a recount: it overrules the nearest dot found there.
The page repeats these rules in static/model/corrections.js; tests/cases.json binds the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import KDTree

from counting.core.model import Coordinate, Label, Model, Point
from counting.core.objects import Objects

MOST_SPARED = 8
Kind = Literal["added", "rejected", "moved"]
Length = Annotated[Coordinate, Field(gt=0)]


class Correction(Model):
    """An "added" dot is an object, and a "rejected" one is not. A "moved" one only lay badly.

    A dot that is added and then withdrawn leaves no correction.
    """

    kind: Kind
    at: Point  # where it overrules a found dot
    reach: tuple[Length, Length]  # the half-axes of the ellipse in which it does
    spared: list[Point] = Field(default=[], max_length=MOST_SPARED)  # other objects that stood near
    label: Label = 0
    to: Point | None = None  # where a moved dot now lies
    teaches: bool = False  # whether similar objects follow it

    @model_validator(mode="after")
    def _has_a_destination(self) -> "Correction":
        if (self.kind == "moved") != (self.to is not None):
            raise ValueError("only a moved dot has a place to go to, and it must have one")
        return self


def _spans(
    points: np.ndarray, centre: Point, reach: np.ndarray | tuple[float, float]
) -> np.ndarray:
    """Distances from `centre`, in units of `reach`."""
    return np.linalg.norm((points - centre) / reach, axis=-1)


@dataclass(frozen=True)
class CorrectedDots:
    """Found dots under a list of corrections. Each edit gives a new one."""

    found: (
        Objects  # at the chosen sensitivity; a `raised` column marks those that learning brought in
    )
    corrections: Sequence[Correction]
    usual_sides: tuple[float, float]  # of an object, for a class that has no found dot

    teaches: bool = False  # whether the corrections that are made here do

    @cached_property
    def overruled(self) -> dict[int, int]:
        """For each correction that overrules a found dot, that dot's row. Rejections choose first."""
        points, rows = self.found.points, {}
        taken: set[int] = set()
        tree = KDTree(points)
        order = sorted(enumerate(self.corrections), key=lambda pair: pair[1].kind == "added")
        for number, one in order:
            at, reach = one.at, one.reach
            near = sorted(set(tree.query_ball_point(at, max(reach))) - taken)
            spans = _spans(points[near], at, reach)
            free = spans <= 1
            for other in one.spared:
                free &= spans < _spans(points[near], other, reach)
            if free.any():
                rows[number] = near[np.where(free, spans, np.inf).argmin()]
                taken.add(rows[number])
        return rows

    @cached_property
    def dots(self) -> Objects:
        """With a `source` column of "found", "added" or "moved", and the `correction`'s number or -1."""
        standing = np.setdiff1d(np.arange(len(self.found)), list(self.overruled.values()))
        placed = {n: one for n, one in enumerate(self.corrections) if one.kind != "rejected"}
        return Objects.join([
            self.found[standing].with_columns(source="found", correction=-1),
            Objects.at(
                [one.to or one.at for one in placed.values()],
                np.reshape([one.reach for one in placed.values()], (-1, 2)) * 2,
                label=[one.label for one in placed.values()],
                source=np.array([one.kind for one in placed.values()], str),
                correction=np.array(list(placed), int),
            ),
        ])  # fmt: skip

    def dot_at(self, point: Point) -> int | None:
        """The row in `dots` of the object that covers a point."""
        spans = _spans(self.dots.points, point, np.maximum(self.dots.sides / 2, 1))
        return int(spans.argmin()) if (spans <= 1).any() else None

    def add(self, point: Point, label: int, instead_of: int | None = None) -> "CorrectedDots":
        """A new object or, `instead_of` a row in `dots`, the same one confirmed."""
        alike = self.found.sides[self.found["label"] == label]
        sides = np.sort(alike, axis=0)[len(alike) // 2] if len(alike) else self.usual_sides
        sides = sides if instead_of is None else self.dots.sides[instead_of]
        mark = self._mark("added", point, sides, label, instead_of)
        # A dot put back where one was rejected takes the rejection's place.
        kept = [
            one for one in self._others(instead_of)
            if one.kind != "rejected" or _spans(np.array(one.at), point, one.reach) > 0.5
        ]  # fmt: skip
        return replace(self, corrections=[*kept, mark])

    def remove(self, row: int) -> "CorrectedDots":
        """Reject a row of `dots`, or withdraw it if only the person had seen an object there."""
        number = int(self.dots["correction"][row])
        if number >= 0 and not self._hides_a_found_dot(number):
            return replace(self, corrections=self._others(row))
        rejection = self._mark_of(row).changed(kind="rejected", to=None, teaches=self.teaches)
        return replace(self, corrections=[*self._others(row), rejection])

    def move(self, row: int, to: Point) -> "CorrectedDots":
        number = int(self.dots["correction"][row])
        if self.dots["source"][row] == "added" and not self._hides_a_found_dot(number):
            return self.add(to, int(self.dots["label"][row]), row)
        moved = self._mark_of(row).changed(kind="moved", to=to)
        return replace(self, corrections=[*self._others(row), moved])

    def answer(self, candidate: Objects, is_object: bool) -> "CorrectedDots":
        """Say whether one candidate, which may or may not be counted, is an object."""
        point = tuple(candidate.points[0].tolist())
        own = next(iter(np.flatnonzero((self.dots.points == point).all(1)).tolist()), None)
        kind: Kind = "added" if is_object else "rejected"
        mark = self._mark(kind, point, candidate.sides[0], int(candidate["label"][0]), own)
        return replace(self, corrections=[*self.corrections, mark])

    def _hides_a_found_dot(self, number: int) -> bool:
        """One that is there without any teaching, and so not by this correction's own doing."""
        if (row := self.overruled.get(number)) is None:
            return False
        return "raised" not in self.found.keys() or not self.found["raised"][row]  # noqa: SIM118

    def _others(self, row: int | None) -> list[Correction]:
        """All corrections but the one that placed a row of `dots`."""
        own = -1 if row is None else self.dots["correction"][row]
        return [one for number, one in enumerate(self.corrections) if number != own]

    def _mark_of(self, row: int) -> Correction:
        if (number := self.dots["correction"][row]) >= 0:
            return self.corrections[number]
        point, label = tuple(self.dots.points[row].tolist()), int(self.dots["label"][row])
        return self._mark("rejected", point, self.dots.sides[row], label, row)

    def _mark(
        self, kind: Kind, point: Point, sides: Sequence[float], label: int, own_row: int | None
    ) -> Correction:
        reach = np.maximum(np.divide(sides, 2), 1)
        spans = _spans(self.dots.points, point, reach)
        near = [row for row in np.flatnonzero(spans < 2) if row != own_row]
        spared = self.dots.points[sorted(near, key=spans.__getitem__)[:MOST_SPARED]]
        return Correction(
            kind=kind,
            at=point,
            reach=reach.tolist(),
            spared=spared.tolist(),
            label=label,
            teaches=self.teaches,
        )
