"""What corrected photos have taught, as plain arrays."""

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from counting.core.arrays import Bytes, Floats
from counting.core.limits import MAX_CLASSES
from counting.core.model import Model

# A candidate's look: so many signed bytes of each, which are their values times LOOK_GAIN.
LOOK_PARTS = {"features": 96, "hidden": 24, "colour": 3}
LOOK_WIDTH, LOOK_GAIN = sum(LOOK_PARTS.values()), 400
MAX_SAMPLES = 1200


class Lesson(Model):
    """Each sample raises or lowers the candidates that look like it, and may change their class."""

    weights: str  # the digest of those that described the samples
    looks: Bytes  # (samples, LOOK_WIDTH)
    sizes: Floats  # (samples, 1): the log of each one's side over the examples'
    pulls: Floats  # (samples, 1 + classes): on being an object, and on each class
    bandwidth: FiniteFloat = Field(gt=0)
    shift: FiniteFloat  # on every candidate
    photos: int  # that it was learnt from

    def for_classes(self, labels: list[int]) -> "Lesson":
        """For a job that has only these of its classes, in this order."""
        pulls = np.pad(self.pulls, ((0, 0), (0, MAX_CLASSES)))
        return self.changed(pulls=pulls[:, [0, *(1 + label for label in labels)]])

    @model_validator(mode="after")
    def _is_whole(self) -> "Lesson":
        samples = len(self.looks)
        fits = self.looks.shape[1] == LOOK_WIDTH and self.sizes.shape == (samples, 1)
        if not fits or len(self.pulls) != samples or not 0 < samples <= MAX_SAMPLES:
            raise ValueError("a lesson's arrays do not fit together")
        return self
