"""A file's own values, and how they become the 8-bit RGB picture that is counted."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from counting.core.errors import InputError
from counting.core.limits import MAX_PIXELS
from counting.core.photo import Brightness, Channel, Facts, Reading
from counting.io.brightness import STRIP_ROWS, Range, find_range, first_rules_range, to_bytes

RGB = ["red", "green", "blue"]
Tint = tuple[float, float, float]
# A composite's usual colours by a word in the channel's name, and then those given in turn.
STAINS: dict[tuple[str, ...], Tint] = {
    ("dapi", "hoechst", "blue"): (0.15, 0.4, 1),
    ("gfp", "fitc", "488", "green"): (0, 1, 0),
    ("rfp", "tritc", "cherry", "cy3", "red"): (1, 0, 0),
}
TINTS: list[Tint] = [(0, 1, 0), (1, 0, 1), (0, 0.6, 1), (1, 0.6, 0)]


@dataclass(frozen=True)
class Raster:
    samples: np.ndarray  # (height, width, channels), upright
    is_colour: bool  # whether the first three channels are red, green and blue
    alpha: np.ndarray | None = None
    no_data: float | None = None
    inverted: bool = False  # whether zero is white
    facts: Facts = field(default_factory=Facts)


def check_size(width: int, height: int) -> None:
    if not width or not height:
        raise InputError("The picture has no pixels.")
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop or reduce it."
        )


def raster_of_array(array: np.ndarray, facts: Facts | None = None) -> Raster:
    """Grey or RGB, each perhaps with alpha."""
    samples = array[..., None] if array.ndim == 2 else array
    if samples.ndim != 3 or not 1 <= samples.shape[2] <= 4 or samples.dtype.kind not in "buif":
        raise InputError(
            f"A picture array must hold numbers as (height, width, 3), not {array.dtype} {array.shape}."
        )
    check_size(samples.shape[1], samples.shape[0])
    alpha = samples[..., -1] if samples.shape[2] in (2, 4) else None
    colours = samples if alpha is None else samples[..., :-1]
    return Raster(colours, colours.shape[2] == 3, alpha, facts=facts or Facts())


def channel_names(raster: Raster) -> list[str]:
    return raster.facts.channels or (RGB if raster.is_colour else ["grey"])


def find_channel(channel: Channel | None, names: Sequence[str]) -> int | None:
    if isinstance(channel, int):
        return channel - 1 if channel <= len(names) else None
    folded = [name.casefold() for name in names]
    return folded.index(channel.casefold()) if channel and channel.casefold() in folded else None


def _chosen_channel(raster: Raster, reading: Reading) -> int | None:
    names, asked = channel_names(raster), reading.channel
    if asked is None and len(names) > 1:
        asked = (
            reading.lent_channel if raster.facts.channels or reading.lent_channel in RGB else None
        )
    if asked is not None and (index := find_channel(asked, names)) is None:
        listed = ", ".join(f"{number} ({name})" for number, name in enumerate(names[:20], 1))
        raise InputError(f"It has no channel {asked!r}. Choose one of: {listed}.")
    return None if asked is None else index


def _tints(names: Sequence[str]) -> np.ndarray:
    spare = [*TINTS, *(colorsys.hsv_to_rgb(n * 0.382 % 1, 0.8, 1) for n in range(len(names)))]
    known = [
        next(
            (tint for words, tint in STAINS.items() if any(word in name.lower() for word in words)),
            None,
        )
        for name in names
    ]
    unused = (tint for tint in spare if tint not in known)
    return np.array([tint or next(unused) for tint in known], np.float32)


def _on_backdrop(pixels: np.ndarray, alpha: np.ndarray) -> None:
    """In place: on white, unless what shows is itself nearly white."""
    alpha = np.ascontiguousarray(
        alpha if alpha.dtype == np.uint8 else to_bytes(alpha, first_rules_range(alpha))
    )
    if not np.ptp(alpha):
        return
    backdrop = 0 if np.mean(cv2.mean(pixels, alpha)[:3]) > 215 else 255
    for top in range(0, len(pixels), STRIP_ROWS):
        strip, opacity = (
            pixels[top : top + STRIP_ROWS],
            alpha[top : top + STRIP_ROWS] / np.float32(255),
        )
        strip[:] = cv2.blendLinear(strip, np.full_like(strip, backdrop), opacity, 1 - opacity)


def _ranges(
    layers: list[np.ndarray], raster: Raster, reading: Reading
) -> tuple[list[Range], list[str]]:
    """Black and white of each layer: the lender's if it is of the same kind, with any remarks."""
    if reading.rules == 1:
        return [first_rules_range(layer) for layer in layers], []
    own, lent = [find_range(layer, raster.no_data) for layer in layers], reading.lent_brightness
    if not lent:
        return own, []
    if (lent.kind, len(lent.ranges)) != (raster.samples.dtype.name, len(layers)):
        return own, [
            "Its values are not of the example photo's kind, so it has its own brightness range."
        ]
    sample = layers[0][::7, ::7]
    if np.mean(sample > lent.ranges[0][1]) > 0.5:
        return own, [
            "It is far brighter than the example photo, so it has its own brightness range."
        ]
    return lent.ranges, []


def develop(raster: Raster, reading: Reading) -> tuple[np.ndarray, Facts]:
    """The (height, width, 3) uint8 picture, and the raster's facts with what was done to it."""
    samples, facts, channel = raster.samples, raster.facts, _chosen_channel(raster, reading)
    if channel is not None:
        layers = [samples[..., channel : channel + 1]]
    else:
        layers = [samples[..., :3]] if raster.is_colour else np.dsplit(samples, samples.shape[2])
    notes = list(facts.notes)
    if facts.channels and channel is None:
        shown = "red, green and blue are" if raster.is_colour else "all are"
        notes.append(f"The file holds {len(facts.channels)} channels; {shown} counted together.")

    is_masked = raster.no_data is not None and reading.rules > 1
    if samples.dtype != np.uint8 or is_masked:
        ranges: list[Range] = [(0, 255)] * len(layers)
        if samples.dtype != np.uint8:
            ranges, remarks = _ranges(layers, raster, reading)
            facts = facts.changed(brightness=Brightness(kind=samples.dtype.name, ranges=ranges))
            notes += remarks
        layers = [
            to_bytes(
                layer, span, raster.no_data, 0 if reading.rules == 1 else _ground(layer, raster)
            )
            for layer, span in zip(layers, ranges, strict=True)
        ]
    if len(layers) == 1:
        pixels = np.broadcast_to(layers[0], (*samples.shape[:2], 3))
    else:
        pixels = np.zeros((*samples.shape[:2], 3), np.uint8)
        for layer, tint in zip(layers, _tints(facts.channels), strict=True):
            cv2.add(pixels, cv2.transform(np.ascontiguousarray(layer), tint[:, None]), pixels)
    pixels = np.require(pixels, requirements=["C", "W"] if raster.alpha is not None else ["C"])
    if raster.alpha is not None:
        _on_backdrop(pixels, raster.alpha)
    return 255 - pixels if raster.inverted else pixels, facts.changed(notes=notes)


def _ground(layer: np.ndarray, raster: Raster) -> float | None:
    """The usual value, with which missing ones are filled so that their border is no object."""
    sample = layer[::5, ::5].astype(np.float32)
    sample = sample[np.isfinite(sample) & (sample != raster.no_data)]
    return float(np.median(sample)) if sample.size else None
