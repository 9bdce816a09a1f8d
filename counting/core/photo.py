"""A photo in memory, how it was read from its file, and what else the file says."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, FiniteFloat, PositiveInt

from counting.core.model import Model

PATCH_BLOCKS = 6
Channel = PositiveInt | Annotated[str, Field(min_length=1, max_length=200)]
Frame = PositiveInt | Literal["max"]


class Brightness(Model):
    """How the values of a picture of more than eight bits become 0 to 255."""

    kind: str  # of the values, such as "uint16"
    ranges: list[tuple[FiniteFloat, FiniteFloat]]  # black and white of each channel that is shown


class Reading(Model):
    """What to take from a file."""

    channel: Channel | None = None  # by default, a composite of all
    frame: Frame | None = None  # by default a z-stack's maximum, or else the first
    rules: Literal[1, 2] = 2  # 1 gives the picture that version 1 of the project format showed
    # These two come from the photo with the examples, and apply if the file is of its kind.
    lent_channel: Channel | None = None
    lent_brightness: Brightness | None = None

    def following(self, lender: "Reading", facts: "Facts") -> "Reading":
        """This reading, for a photo that borrows the examples of one read as `lender`."""
        return self.changed(lent_channel=lender.channel, lent_brightness=facts.brightness)


class PixelSize(Model):
    length: Annotated[FiniteFloat, Field(gt=0)]
    unit: str = Field(min_length=1, max_length=20)


class MapPosition(Model):
    """Map x is `a * x + b * y + c` and map y is `d * x + e * y + f`, for x and y in pixels."""

    transform: Annotated[list[FiniteFloat], Field(min_length=6, max_length=6)]  # a to f
    crs: str | None = None  # such as "EPSG:32633"

    def to_map(self, points: np.ndarray) -> np.ndarray:
        matrix = np.reshape(self.transform, (2, 3))
        return points @ matrix[:, :2].T + matrix[:, 2]


class Facts(Model):
    """What reading a file told."""

    channels: list[str] = []  # empty for an ordinary grey or colour picture
    frames: PositiveInt = 1
    frame_kind: Literal["slice", "time point", "frame"] = "frame"
    brightness: Brightness | None = None
    pixel_size: PixelSize | None = None
    map_position: MapPosition | None = None
    notes: list[str] = []


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray = field(repr=False)  # (height, width, 3) uint8, upright
    name: str = "photo"
    file: bytes | None = field(default=None, repr=False)  # as it was saved, if it came from one
    reading: Reading = field(default_factory=Reading)
    facts: Facts = field(default_factory=Facts)
    values: np.ndarray | None = field(default=None, repr=False)  # its own, if no file holds them

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the file, or of the pixels if there is none."""
        return hashlib.sha256(self.file or self.pixels.data).hexdigest()

    @cached_property
    def key(self) -> str:
        """Identifies the pixels, for caches."""
        choice = self.reading.channel, self.reading.frame, self.reading.rules
        lent = self.reading.lent_channel if self.facts.channels else None
        return f"{self.size}{self.digest}{choice}{lent}{self.facts.brightness}"

    @cached_property
    def is_blank(self) -> bool:
        return bool(
            (self.pixels[0] == self.pixels[0, 0]).all() and (self.pixels == self.pixels[0]).all()
        )

    def is_bare(self, box: np.ndarray) -> bool:
        """Whether a box and its surroundings differ from place to place no more than noise does."""
        margin = (box[2:] - box[:2]) / 4
        left, top, right, bottom = (
            np.concatenate([box[:2] - margin, box[2:] + margin]).clip(0).astype(int)
        )
        patch = self.pixels[top:bottom, left:right].astype(np.float32)
        if min(patch.shape[:2]) < 2 * PATCH_BLOCKS:
            return False
        blocks = cv2.resize(patch, (PATCH_BLOCKS,) * 2, interpolation=cv2.INTER_AREA)
        noise = np.diff(patch, axis=0).std() / np.sqrt(2 * patch[..., 0].size) * PATCH_BLOCKS
        return bool(blocks.std((0, 1)).max() <= 2 * noise + 0.3)

    def reduced(self, side: int) -> np.ndarray:
        """The pixels, made to fit in a square of `side`."""
        return self.pixels if side >= max(self.size) else self.resized(side)

    def resized(self, side: int) -> np.ndarray:
        """The pixels, with `side` as their longer side."""
        target = [max(1, round(length * side / max(self.size))) for length in self.size]
        how = cv2.INTER_AREA if side < max(self.size) else cv2.INTER_CUBIC
        return cv2.resize(self.pixels, target, interpolation=how)
