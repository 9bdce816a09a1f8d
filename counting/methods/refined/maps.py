"""What the head says of a window or a photo."""

import math
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import interpolate, pixel_shuffle, pixel_unshuffle


class Maps(NamedTuple):
    """At two values a cell each way."""

    centres: Tensor  # (4, H, W): the four phases of a map that is twice as fine
    density: Tensor  # (1, H, W), like the rest
    log_size: Tensor  # of the object's side in cells
    likeness: Tensor  # to the examples

    @classmethod
    def unpack(cls, packed: Tensor) -> "Maps":
        return cls(*packed.split([4, 1, 1, 1]))

    def averaged_with(self, other: "Maps") -> "Maps":
        """`other` shows the same photo on another grid."""

        def resized(values: Tensor, zoom: int = 1) -> Tensor:
            size = [zoom * length for length in self.density.shape[1:]]
            return interpolate(values[None], size, mode="bicubic" if zoom > 1 else "bilinear")[0]

        ratio = self.density.numel() / other.density.numel()
        theirs = (
            pixel_unshuffle(resized(pixel_shuffle(other.centres, 2), 2), 2).clamp_min(0),
            resized(other.density) / ratio,
            resized(other.log_size) + math.log(ratio) / 2,
            resized(other.likeness),
        )
        return Maps(*(own.lerp(one, 0.5) for own, one in zip(self, theirs, strict=True)))
