"""The one loader: any supported picture to upright 8-bit RGB."""

import io
import os
import warnings
from functools import reduce
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
import pillow_heif
from PIL import Image, UnidentifiedImageError

from counting.core.errors import InputError
from counting.core.limits import MAX_PIXELS
from counting.core.photo import Facts, Photo, Reading
from counting.io import tiff
from counting.io.files import as_text, read_file
from counting.io.frames import choose_frames
from counting.io.orientation import ORIENTATION, cmyk_to_rgb, upright
from counting.io.raster import Raster, channel_names, check_size, develop, raster_of_array

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
RAW_SUFFIXES = {
    ".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".orf", ".raf", ".rw2",
    ".pef", ".srw", ".3fr", ".iiq", ".x3f", ".raw",
}  # fmt: skip
# A folder run gives each of these a row, so that one that cannot be read is not passed over.
SUFFIXES = RAW_SUFFIXES | {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif",
    ".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk", ".svs", ".ndpi", ".qptiff", ".bmp", ".gif",
    ".czi", ".nd2", ".lif", ".oib", ".oir", ".vsi", ".ims", ".dcm", ".dm3", ".dm4", ".fits",
    ".jp2", ".jxl", ".psd", ".exr", ".pgm", ".ppm", ".tga",
}  # fmt: skip
MAX_JPEG_SIDE = 65_000
LOSSLESS_PIXELS = 4_000_000
MAX_PROJECTED_PIXELS = 2_000_000_000

PhotoSource: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Photo


def load_photo(source: PhotoSource, reading: Reading | None = None) -> Photo:
    reading = reading or Reading()
    if isinstance(source, Photo):
        return _read_again(source, reading)
    if isinstance(source, str | os.PathLike):
        return decode_photo(read_file(Path(source)), as_text(Path(source).name), reading)
    if isinstance(source, np.ndarray):
        choose_frames(reading.frame, 1, "frame")
        raster = raster_of_array(source.copy())
    elif isinstance(source, Image.Image):
        try:
            raster = (
                _from_pillow(source, reading) if reading.frame else raster_of_array(_values(source))
            )
        except OSError as error:
            raise InputError("The picture is damaged or cut short.") from error
    else:
        raise InputError(
            f"The photo must be a path, a PIL image or an array, not {type(source).__name__}."
        )
    pixels, facts = develop(raster, reading)
    return Photo(pixels, reading=reading, facts=facts, values=raster.samples)


def _read_again(photo: Photo, reading: Reading) -> Photo:
    """A photo keeps its own channel, frame and rules, unless others are asked for."""
    asked = photo.reading.changed(
        **reading.model_dump(include={"channel", "frame"}, exclude_none=True)
    )
    if photo.facts.brightness or photo.facts.channels:
        asked = asked.changed(
            lent_channel=reading.lent_channel, lent_brightness=reading.lent_brightness
        )
    if asked == photo.reading:
        return photo
    if photo.file:
        return decode_photo(photo.file, photo.name, asked)
    return (
        load_photo(photo.pixels if photo.values is None else photo.values, asked)
        if asked.channel != photo.reading.channel
        else photo
    )


def decode_photo(file: bytes, name: str, reading: Reading | None = None) -> Photo:
    reading = reading or Reading()
    if not file:
        raise InputError(f"{name} is empty. Save or copy the photo again.")
    try:
        pixels, facts = develop(read_raster(file, name, reading), reading)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop or reduce it."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name} is not a picture that can be read, or its start is damaged. "
            "Use JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF."
        ) from error
    except Exception as error:  # each decoder has its own errors
        raise InputError(f"{name} is damaged or cut short. Save or copy it again.") from error
    return Photo(pixels, name, file, reading, facts)


def decoding_bytes(file: bytes) -> int:
    """Generously, the memory that decoding will take, from the header alone."""
    try:
        if file.startswith(tiff.MAGIC):
            return tiff.decoding_bytes(file)
        with Image.open(io.BytesIO(file), formats=FORMATS) as image:
            return (
                image.width
                * image.height
                * (24 if image.format == "PNG" and file[24] == 16 else 14)
            )
    except Exception:  # decoding will say what is wrong
        return 0


def read_raster(file: bytes, name: str, reading: Reading) -> Raster:
    """The file's own values. Pillow reads all but TIFF and deep PNG, which it would clip."""
    is_tiff, named_raw = file.startswith(tiff.MAGIC), Path(name).suffix.lower() in RAW_SUFFIXES
    if reading.rules == 1:
        if is_tiff and (raster := tiff.read_by_first_rules(file)):
            return raster
    elif named_raw and not file.startswith((b"\xff\xd8", b"\x89PNG")):
        raise InputError(tiff.RAW_REFUSAL)
    elif is_tiff:
        return tiff.read_tiff(file, reading)
    with Image.open(io.BytesIO(file), formats=FORMATS) as image:
        check_size(*image.size)
        if image.format != "PNG" or file[24] != 16:
            return _from_pillow(image, reading)
        choose_frames(reading.frame, 1, "frame")
        image.load()
        deep = np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))
        deep = deep if deep.ndim == 2 else deep[..., [2, 1, 0, 3][: deep.shape[2]]]
        return raster_of_array(upright(deep, image.getexif().get(ORIENTATION, 1)))


def channel_values(photo: Photo) -> tuple[list[str], np.ndarray, float | None]:
    """Each channel's name, the file's own (height, width, channels) values, and that of no data."""
    if photo.file and (
        photo.facts.brightness
        or photo.facts.channels
        or photo.reading.channel
        or photo.file.startswith(tiff.MAGIC)
    ):
        raster = read_raster(photo.file, photo.name, photo.reading)
    else:
        raster = raster_of_array(photo.pixels if photo.values is None else photo.values)
    return channel_names(raster), raster.samples, raster.no_data


def _from_pillow(image: Image.Image, reading: Reading) -> Raster:
    def frame(number: int) -> np.ndarray:
        if frames > 1 and (
            reading.frame or image.format != "HEIF"
        ):  # which opens on its main picture
            image.seek(number)
        return _values(image)

    # A phone's JPEG may hold a depth or gain map as a further frame.
    frames = 1 if image.format in ("MPO", "TIFF") else getattr(image, "n_frames", 1)
    chosen, notes = choose_frames(reading.frame, frames, "frame")
    if len(chosen) * image.width * image.height > MAX_PROJECTED_PIXELS:
        raise InputError("It has too many frames to project. Choose one of them.")
    planes = (
        map(frame, chosen)
        if len(chosen) == 1
        else (np.atleast_3d(frame(n))[..., :3] for n in chosen)
    )
    return raster_of_array(reduce(np.fmax, planes), Facts(frames=frames, notes=notes))


def _values(image: Image.Image) -> np.ndarray:
    check_size(*image.size)
    image.load()
    orientation = image.getexif().get(ORIENTATION, 1)
    if image.mode == "CMYK":
        image = cmyk_to_rgb(image, image.info.get("icc_profile"))
    if image.mode != "F" and not image.mode.startswith("I"):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return upright(np.asarray(image), orientation)


def encode_pixels(photo: Photo, lossless: bool = True) -> bytes:
    """The photo as a new file, with no metadata."""
    file, image = io.BytesIO(), Image.fromarray(photo.pixels)
    if lossless or image.width * image.height <= LOSSLESS_PIXELS or max(image.size) > MAX_JPEG_SIDE:
        image.save(file, "PNG", compress_level=1)
    else:
        image.save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()
