"""What is sought: the boxes as the head takes them, and what the windows around them show."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from counting.core.geometry import box_sides, typical_shape
from counting.engine.tiles import Window
from counting.methods.refined.similarity import Examples
from counting.methods.refined.survey import Survey, take_survey
from counting.methods.refined.views import View


class Boxed(NamedTuple):
    """Boxes on one photo."""

    view: View
    boxes: np.ndarray

    @property
    def sides(self) -> np.ndarray:
        """Each box's width and height, in cells."""
        return box_sides(self.boxes) / self.view.cell

    def only(self, chosen: np.ndarray) -> "Boxed":
        return Boxed(self.view, self.boxes[chosen])

    @property
    def homes(self) -> list[Window]:
        return list(dict.fromkeys(self.view.homes(self.boxes)))


@dataclass(frozen=True, eq=False)
class Sought:
    wanted: list[Boxed]  # the first sets the size, and the last is surveyed
    unwanted: list[Boxed]

    @cached_property
    def key(self) -> tuple[Hashable, ...]:
        return tuple(
            tuple((view.key, boxes.tobytes()) for view, boxes in side if len(boxes))
            for side in (self.wanted, self.unwanted)
        )

    @cached_property
    def shape(self) -> np.ndarray:
        """The examples' typical width and height, in cells."""
        view, boxes = self.wanted[0]
        return typical_shape(boxes) / view.cell

    @property
    def side(self) -> float:
        return float(np.sqrt(self.shape.prod()))

    @cached_property
    def _examples(self) -> Examples:
        def gather(boxed: Boxed, role: int) -> tuple[Tensor, ...]:
            parts = boxed.view.describe(boxed.boxes)
            sizes = parts.new_tensor(boxed.sides)
            return parts, sizes, torch.full_like(sizes[:, 0], role)

        roles = [(one, 1) for one in self.wanted] + [(one, -1) for one in self.unwanted]
        gathered = [gather(boxed, role) for boxed, role in roles if len(boxed.boxes)]
        return Examples(*(torch.cat(part)[None] for part in zip(*gathered, strict=True)))

    def examples_for(self, batch: Tensor) -> Examples:
        return Examples(*(part.expand(len(batch), *part.shape[1:]) for part in self._examples))

    @cached_property
    def survey(self) -> Survey:
        features, guesses, view = [], [], self.wanted[-1].view
        for seen, colours in view.look(self.wanted[-1].homes):
            examples = self.examples_for(seen)
            with view.precision():
                guesses.append(view.head.glance(seen, colours, examples).guess)
            features.append(seen)
        all_seen, guess = (torch.cat(part).flatten(0, 1)[None] for part in (features, guesses))
        return take_survey(all_seen, guess, self._examples)
