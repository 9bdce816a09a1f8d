"""Read any TIFF: its picture among thumbnails and pyramids, its channels and its frames."""

import io
import logging
import math
from functools import reduce
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from counting.core.errors import InputError
from counting.core.photo import Facts, Reading
from counting.io import tiff_metadata
from counting.io.brightness import first_rules_range, to_bytes
from counting.io.frames import FrameKind, choose_frames
from counting.io.orientation import ORIENTATION, cmyk_to_rgb, upright
from counting.io.raster import RGB, Raster, check_size, raster_of_array

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # its faults reach people as messages

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MAX_PAGES = 20_000
MAX_CHANNELS = 100
MAX_FRAME_BYTES = 2_500_000_000  # of one frame's channels, once decoded
MAX_STACK_BYTES = 20_000_000_000  # of all that a projection reads
DNG_VERSION, GDAL_NO_DATA = 50706, 42113
RAW_REFUSAL = "It is a camera RAW file, which is not read. Develop it to TIFF or JPEG first."
COLOUR = PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR
FRAME_KINDS: dict[str, FrameKind] = {"Z": "slice", "T": "time point"}


def _is_raw(tiff: tifffile.TiffFile) -> bool:
    first = tiff.pages.first
    sensor = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    pages = [first, *(first.pages or ())]
    return DNG_VERSION in first.tags or any(page.keyframe.photometric in sensor for page in pages)  # type: ignore[union-attr]


def _main_series(tiff: tifffile.TiffFile) -> list[Any]:
    """The largest pictures. Those of one shape are the frames of a many-page file."""
    if len(tiff.pages) > MAX_PAGES:
        raise InputError(
            f"It holds {len(tiff.pages):,} pages, over the limit of {MAX_PAGES:,}. Split it."
        )
    largest = max(
        tiff.series, key=lambda one: one.sizes.get("width", 0) * one.sizes.get("height", 0)
    )
    alike = (largest.shape, largest.dtype, largest.keyframe.photometric)
    return [one for one in tiff.series if (one.shape, one.dtype, one.keyframe.photometric) == alike]


def _frame(series: Any, places: dict[str, int], channel_axes: str) -> np.ndarray:
    """(height, width, channels) at an index on every other axis, decoding only those pages."""
    axes, page = series.axes, series.keyframe
    index = tuple(places.get(axis, slice(None)) for axis in axes)
    pages = math.prod(series.shape) // page.size
    outer = next(n for n in range(len(axes) + 1) if math.prod(series.shape[:n]) >= pages)
    if len(series) == pages and math.prod(series.shape[:outer]) == pages:
        numbers = np.arange(pages).reshape(series.shape[:outer])[index[:outer]]
        planes = [series.asarray(key=int(number)) for number in np.ravel(numbers)]
        values = planes[0] if len(planes) == 1 else np.stack(planes)
        values = values.reshape(np.shape(numbers) + series.shape[outer:])[(..., *index[outer:])]
    else:  # ImageJ writes a large stack as one page, with the rest of the data after it
        values = series.asarray()[index]
    left = [axis for axis in axes if axis not in places]
    values = values.transpose([left.index(axis) for axis in f"YX{channel_axes}"])
    return values.reshape(*values.shape[:2], -1)


def _picture(all_series: list[Any], reading: Reading) -> tuple[np.ndarray, Facts]:
    """The chosen frame or projection. Slices are projected within each time point."""
    series = all_series[0]
    sizes = dict(zip(series.axes, series.shape, strict=True))
    channel_axes = "".join(axis for axis in "CES" if axis in sizes)
    others = [axis for axis in sizes if axis not in f"YX{channel_axes}"]
    projected = ["Z"] if "Z" in others and (len(others) > 1 or len(all_series) > 1) else []
    stepped = [axis for axis in others if axis not in projected]
    shape = len(all_series), *(sizes[axis] for axis in stepped)
    kind = FRAME_KINDS.get("".join(stepped), "frame") if len(all_series) == 1 else "frame"
    chosen, notes = choose_frames(reading.frame, math.prod(shape), kind)
    slices = [{"Z": z} for z in range(sizes["Z"])] if projected else [{}]
    notes += [f"Each {kind}'s {len(slices)} slices were projected to their maximum."] * bool(
        projected
    )

    check_size(sizes["X"], sizes["Y"])
    channels = math.prod(sizes[axis] for axis in channel_axes)
    nbytes = sizes["X"] * sizes["Y"] * channels * series.dtype.itemsize
    if (
        channels > MAX_CHANNELS
        or nbytes > MAX_FRAME_BYTES
        or nbytes * len(chosen) * len(slices) > MAX_STACK_BYTES
    ):
        raise InputError(
            f"It is over the limit of {MAX_CHANNELS} channels, {MAX_FRAME_BYTES / 1e9:g} GB for a frame or "
            f"{MAX_STACK_BYTES / 1e9:g} GB for a stack. Export the part to count."
        )
    if len(series) < math.prod(series.shape) // series.keyframe.size:
        whole = series.asarray()
        series.asarray = lambda: whole  # read once for all slices
    planes = (
        _frame(all_series[number], dict(zip(stepped, place, strict=True)) | depth, channel_axes)
        for frame in chosen
        for number, *place in [map(int, np.unravel_index(frame, shape))]
        for depth in slices
    )
    return reduce(np.fmax, planes), Facts(frames=math.prod(shape), frame_kind=kind, notes=notes)


def decoding_bytes(file: bytes) -> int:
    with tifffile.TiffFile(io.BytesIO(file), _multifile=False) as tiff:
        first, many = tiff.pages.first, tiff.is_ome or tiff.is_imagej
        return first.nbytes * (12 if many else 3) + first.imagewidth * first.imagelength * 7


def read_tiff(file: bytes, reading: Reading) -> Raster:
    with tifffile.TiffFile(io.BytesIO(file), _multifile=False) as tiff:
        if _is_raw(tiff) or file[8:10] == b"CR":
            raise InputError(RAW_REFUSAL)
        all_series = _main_series(tiff)
        page, number = all_series[0].keyframe, tiff.series.index(all_series[0])
        samples, facts = _picture(all_series, reading)
        if samples.dtype.kind not in "buif":
            raise InputError(f"Its values are {samples.dtype}, which make no picture.")
        samples = upright(samples, int(page.tags.valueof(ORIENTATION, 1)))

        alpha, extras = None, list(page.extrasamples)
        opaque = [one not in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA) for one in extras]
        if not all(opaque) and samples.shape[2] == page.samplesperpixel:
            at = page.samplesperpixel - len(extras) + opaque.index(False)
            alpha = samples[..., at]
            samples = (
                samples[..., :at] if at == page.samplesperpixel - 1 else np.delete(samples, at, 2)
            )
        samples, is_colour = _in_colour(samples, page)
        names = tiff_metadata.stated_channel_names(tiff, number, samples.shape[2])
        usual = RGB * is_colour + [f"channel {n + 1}" for n in range(3 * is_colour, len(names))]
        plain = samples.shape[2] == (3 if is_colour else 1)
        facts = facts.changed(
            channels=[]
            if plain
            else [name or other for name, other in zip(names, usual, strict=True)],
            pixel_size=tiff_metadata.pixel_size(tiff, number),
            map_position=tiff_metadata.map_position(tiff),
        )
        no_data = float(page.nodata) if GDAL_NO_DATA in page.tags else None
        return Raster(
            samples, is_colour, alpha, no_data, page.photometric == PHOTOMETRIC.MINISWHITE, facts
        )


def _inks_to_rgb(samples: np.ndarray, profile: bytes | None) -> np.ndarray:
    inks = samples if samples.dtype == np.uint8 else to_bytes(samples, first_rules_range(samples))
    return np.asarray(
        cmyk_to_rgb(Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()), profile)
    )


def _in_colour(samples: np.ndarray, page: Any) -> tuple[np.ndarray, bool]:
    """Palettes, inks and other colour spaces as RGB, and whether the samples then start with RGB."""
    if samples.dtype == bool or (
        page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE
    ):
        return samples.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1)), False
    if (
        page.photometric == PHOTOMETRIC.PALETTE
        and samples.shape[2] == 1
        and samples.dtype.itemsize == 1
    ):
        palette = page.colormap.T
        return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[
            samples[..., 0]
        ], True
    if page.photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] == 4:
        return _inks_to_rgb(samples, page.iccprofile), True
    is_jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
    mode = {PHOTOMETRIC.CIELAB: "LAB", PHOTOMETRIC.YCBCR: None if is_jpeg else "YCbCr"}.get(
        page.photometric
    )
    if mode and samples.dtype.itemsize == 1 and samples.shape[2] == 3:
        return np.asarray(
            Image.frombytes(mode, samples.shape[1::-1], samples.tobytes()).convert("RGB")
        ), True
    return samples, page.photometric in COLOUR and samples.shape[2] >= 3


def read_by_first_rules(file: bytes) -> Raster | None:
    """A deep TIFF as projects of format 1 showed it: the first page, any last extra sample as alpha.

    Pillow read the others.
    """
    with tifffile.TiffFile(io.BytesIO(file)) as tiff:
        page = tiff.pages.first
        if page.bitspersample <= 8:
            return None
        check_size(page.imagewidth, page.imagelength)
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            raise InputError("It is not the photo that its project was made with.")
        samples = page.asarray()
        samples = np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples
        if page.photometric == PHOTOMETRIC.SEPARATED:
            samples = _inks_to_rgb(samples, None)
        raster = raster_of_array(upright(samples, int(page.tags.valueof(ORIENTATION, 1))))
        inverted = page.photometric == PHOTOMETRIC.MINISWHITE
        return Raster(raster.samples, raster.is_colour, raster.alpha, inverted=inverted)
