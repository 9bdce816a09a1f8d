"""The one loader: any supported picture to upright 8-bit RGB."""

import hashlib
import io
import os
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from counting.errors import InputError
from counting.limits import MAX_FILE_BYTES, MAX_PIXELS

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif",
    ".tif", ".tiff", ".bmp", ".gif",
}  # fmt: skip
TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)  # unit floats, then 8 to 16-bit sensors
ORIENTATION = ExifTags.Base.Orientation


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray = field(repr=False)  # (height, width, 3) uint8, upright
    name: str = "photo"
    file: bytes | None = field(default=None, repr=False)  # as it was saved, if it came from one
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def key(self) -> str:
        """Identifies the content, for caches."""
        return f"{self.size}{hashlib.sha256(self.file or self.pixels.data).hexdigest()}"

    @cached_property
    def is_blank(self) -> bool:
        return bool(
            (self.pixels[0] == self.pixels[0, 0]).all() and (self.pixels == self.pixels[0]).all()
        )

    def reduced(self, side: int) -> np.ndarray:
        """The pixels, made to fit in a square of `side`."""
        scale = side / max(self.size)
        if scale >= 1:
            return self.pixels
        target = [max(1, round(length * scale)) for length in self.size]
        return cv2.resize(self.pixels, target, interpolation=cv2.INTER_AREA)


PhotoSource: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Photo


def load_photo(source: PhotoSource) -> Photo:
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return Photo(_from_array(source.copy()))
    if isinstance(source, Image.Image):
        try:
            return Photo(_from_pillow(source))
        except OSError as error:
            raise InputError(f"The picture is damaged or cut short ({error}).") from error
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"The photo must be a path, a PIL image or an array, not {type(source).__name__}."
        )
    return decode_photo(read_file(Path(source)), Path(source).name)


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode_photo(file: bytes, name: str) -> Photo:
    if not file:
        raise InputError(f"{name} is empty. Save or copy the photo again.")
    try:
        pixels, frames = _decode(file)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop or reduce it."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name} is not a picture, or its start is damaged. Use JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF."
        ) from error
    except Exception as error:  # each decoder has its own errors
        raise InputError(
            f"{name} is damaged or cut short ({error}). Save or copy it again."
        ) from error
    notes = (f"The file holds {frames} frames; frame 1 was used.",) if frames > 1 else ()
    return Photo(pixels, name, file, notes)


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise InputError("The picture has no pixels.")
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop or reduce it."
        )


def _decode(file: bytes) -> tuple[np.ndarray, int]:
    """Pixels and the number of frames. Pillow reads all but deep TIFF and PNG, which it would clip."""
    if file.startswith(TIFF_MAGIC):
        with tifffile.TiffFile(io.BytesIO(file)) as tiff:
            page = tiff.pages.first
            if page.bitspersample > 8:
                return _from_deep_tiff(page), len(tiff.pages)
    with Image.open(io.BytesIO(file), formats=FORMATS) as image:
        _check_size(*image.size)
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if image.format == "PNG" and file[24] == 16:
            image.load()
            deep = np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))
            deep = deep if deep.ndim == 2 else deep[..., [2, 1, 0, 3][: deep.shape[2]]]
            return _upright(_from_array(deep), image.getexif().get(ORIENTATION, 1)), frames
        return _from_pillow(image), frames


def _from_deep_tiff(page: tifffile.TiffPage) -> np.ndarray:
    _check_size(page.imagewidth, page.imagelength)
    if page.samplesperpixel > 4 or page.imagedepth > 1:
        raise InputError(
            "It holds more than four channels. Export the one to count as its own picture."
        )
    samples = page.asarray()
    samples = np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples
    if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        pixels = _from_pillow(
            Image.frombytes("CMYK", samples.shape[1::-1], _to_bytes(samples).tobytes())
        )
    else:
        pixels = _from_array(samples)
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    return _upright(pixels, int(page.tags.valueof(ORIENTATION, 1)))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.getexif()[ORIENTATION] = orientation
    return _from_pillow(image)


def _from_pillow(image: Image.Image) -> np.ndarray:
    _check_size(*image.size)
    image.load()
    if image.getexif().get(ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        profile = io.BytesIO(image.info["icc_profile"])
        image = (
            ImageCms.profileToProfile(
                image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
            or image
        )
    if image.mode != "F" and not image.mode.startswith("I"):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return _from_array(np.asarray(image))


def _to_bytes(samples: np.ndarray) -> np.ndarray:
    """Scale by the smallest usual white level that holds the values; stretch any other range."""
    if samples.dtype == np.uint8:
        return samples
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    # Quantiles, so that a few hot pixels do not set the level.
    low, high = np.quantile(values.ravel()[:: values.size // 2_000_000 * 12 + 1], [1e-4, 1 - 1e-4])
    if low == high:
        low, high = values.min(), values.max()
    white = next((level for level in WHITE_LEVELS if high <= level * 1.05), 0)
    if low == high:
        low, high = 0, white or high
    elif low >= -0.05 * white and high - low > white / 8 > 0:
        low, high = 0, white
    values -= low
    values *= 255 / (high - low)
    return values.round(out=values).clip(0, 255, out=values).astype(np.uint8)


def _from_array(array: np.ndarray) -> np.ndarray:
    samples = array[..., None] if array.ndim == 2 else array
    if samples.ndim != 3 or not 1 <= samples.shape[2] <= 4 or samples.dtype.kind not in "buif":
        raise InputError(
            f"A picture array must hold numbers as (height, width, 3), not {array.dtype} {array.shape}."
        )
    _check_size(samples.shape[1], samples.shape[0])
    has_alpha = samples.shape[2] in (2, 4)
    colours = _to_bytes(samples[..., :-1] if has_alpha else samples)
    pixels = np.ascontiguousarray(np.broadcast_to(colours, (*colours.shape[:2], 3)))
    if has_alpha and np.ptp(alpha := _to_bytes(samples[..., -1])):
        # On white, unless what shows is itself nearly white.
        alpha = np.ascontiguousarray(alpha)
        backdrop = 0 if np.mean(cv2.mean(pixels, alpha)[:3]) > 215 else 255
        opacity = alpha.astype(np.float32) / 255
        pixels = cv2.blendLinear(pixels, np.full_like(pixels, backdrop), opacity, 1 - opacity)
    return pixels
