import contextlib
import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import skimage.data
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from counting import InputError
from counting.io.images import decode_photo, load_photo

CLEAN = np.ascontiguousarray(skimage.data.astronaut()[20:200:2, 120:360:2])
GREY = CLEAN[..., 1]


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def by_tifffile(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def by_opencv(array):
    return cv2.imencode(".png", array)[1].tobytes()


def deep(pixels, white):
    return (pixels / 255 * white).round().astype(np.uint16)


def difference(file, expected=CLEAN):
    return np.abs(decode_photo(file, "x").pixels.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_every_format_is_read_whatever_its_name(kind, tmp_path):
    path = tmp_path / "写真 é.TXT"
    path.write_bytes(
        by_pillow(Image.fromarray(CLEAN), kind, **({} if kind == "TIFF" else {"quality": 95}))
    )
    assert np.abs(load_photo(path).pixels.astype(int) - CLEAN).mean() < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(3, np.rot90(CLEAN, 2)), (6, np.rot90(CLEAN)), (8, np.rot90(CLEAN, -1)), (2, CLEAN[:, ::-1])],
)
def test_exif_rotation_is_applied_once(kind, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    assert difference(by_pillow(Image.fromarray(stored), kind, exif=exif.tobytes())) < 7


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "TIFF"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "PNG")]
)
def test_colour_modes(mode, kind):
    image = Image.fromarray(CLEAN).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(by_pillow(image, kind)) < 5


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (by_opencv(deep(CLEAN[..., ::-1], 65535)), CLEAN),
        (by_opencv(deep(CLEAN[..., ::-1], 4095)), CLEAN),
        (by_opencv(deep(GREY, 4095)), GREY),
        (
            by_opencv(
                np.dstack([deep(CLEAN[..., ::-1], 4095), np.full_like(GREY, 65535, np.uint16)])
            ),
            CLEAN,
        ),
        (by_tifffile(deep(CLEAN, 65535), compression="lzw"), CLEAN),
        (by_tifffile(deep(GREY, 4095), bitspersample=12), GREY),
        (by_tifffile(deep(GREY, 65535), byteorder=">"), GREY),
        (by_tifffile(deep(255 - GREY, 65535), photometric="miniswhite"), GREY),
        (
            by_tifffile(
                np.moveaxis(deep(CLEAN, 4095), 2, 0), photometric="rgb", planarconfig="separate"
            ),
            CLEAN,
        ),
        (by_tifffile(deep(np.rot90(GREY), 4095), extratags=[(274, "H", 1, 6)]), GREY),
        (by_tifffile(np.float32(CLEAN / 255), photometric="rgb"), CLEAN),
        (by_tifffile(np.float32(GREY)), GREY),
    ],
    ids=range(12),
)
def test_deep_pictures_equal_the_clean_one(file, expected):
    assert difference(file, expected) == 0


def test_arrays_and_pillow_images_equal_the_file():
    for source in (
        CLEAN,
        CLEAN / 255,
        CLEAN.astype(int),
        np.asfortranarray(CLEAN),
        Image.fromarray(CLEAN),
    ):
        assert np.array_equal(load_photo(source).pixels, CLEAN)
    assert np.array_equal(load_photo(Image.fromarray(deep(GREY, 65535))).pixels[..., 0], GREY)


def test_a_hot_pixel_or_nan_does_not_blank_the_picture():
    sensor = deep(np.tile(GREY, (2, 2)), 4095).astype(np.float32)
    sensor[0, :2] = 65535, np.nan
    assert difference(by_tifffile(sensor), np.tile(GREY, (2, 2))) < 0.1


@pytest.mark.parametrize(("shade", "backdrop"), [(20, 255), (255, 0)])
def test_transparency_becomes_a_backdrop_that_the_objects_show_on(shade, backdrop):
    pixels = np.full((8, 8, 4), shade, np.uint8)
    pixels[..., 3] = np.arange(8) // 4 * 255
    assert load_photo(Image.fromarray(pixels)).pixels[0, [0, 7], 0].tolist() == [backdrop, shade]


@pytest.mark.parametrize("kind", ["GIF", "TIFF"])
def test_the_frame_used_is_named(kind):
    frames = [Image.fromarray(CLEAN), Image.fromarray(255 - CLEAN)]
    file = by_pillow(frames[0], kind, save_all=True, append_images=frames[1:])
    assert decode_photo(file, "x").facts.notes == ["The file holds 2 frames; frame 1 was used."]
    assert difference(file) < 4


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b"count,x\n1,2\n", "not a picture"),
        (by_pillow(Image.fromarray(CLEAN), "JPEG")[:1500], "cut short"),
        (by_pillow(Image.fromarray(CLEAN), "PNG")[:1500], "cut short"),
        (by_opencv(deep(GREY, 65535))[:1500], "cut short"),
    ],
    ids=range(5),
)
def test_bad_files_name_the_cause(file, cause):
    with pytest.raises(InputError, match=f"bad.jpg.*{cause}"):
        decode_photo(file, "bad.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_500, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    file = bytearray(by_opencv(GREY))
    file[16:24] = struct.pack(">II", side, side)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(InputError, match="limit of 150 megapixels"):
        decode_photo(bytes(file), "huge.png")


@pytest.mark.parametrize(
    "source", ["missing.jpg", ".", None, np.zeros((3, 9, 9)), np.zeros((0, 4, 3))]
)
def test_other_bad_sources(source):
    with pytest.raises(InputError):
        load_photo(source)


@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP"]), st.integers(0, 400), st.binary(max_size=6))
def test_a_damaged_file_gives_pixels_or_an_input_error(kind, place, noise):
    file = by_pillow(Image.fromarray(CLEAN[:16, :16]), kind)
    with contextlib.suppress(InputError):
        pixels = decode_photo(file[:place] + noise + file[place + len(noise) :], "x").pixels
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
