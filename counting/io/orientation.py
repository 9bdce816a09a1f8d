"""Turn a stored picture upright, and inks into light."""

import io

import numpy as np
from PIL import ExifTags, Image, ImageCms

ORIENTATION = ExifTags.Base.Orientation


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """(height, width, ...) values as an EXIF orientation says that they are to be seen."""
    values = values.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else values
    return values[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def cmyk_to_rgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if not profile:
        return image.convert("RGB")
    screen = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
