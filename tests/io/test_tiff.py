import contextlib
import io

import cv2
import numpy as np
import pytest
import skimage.data
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from counting import Exemplars, InputError
from counting.core.photo import PixelSize, Reading
from counting.io.images import decode_photo, load_photo
from tests.support import INPUT_BOXES, INPUTS

COLOUR = np.ascontiguousarray(skimage.data.astronaut()[20:200:2, 120:360:2])
PLANES = np.stack([np.roll(COLOUR[..., 1], 9 * number, 1) for number in range(6)])
NUCLEI = tifffile.imread(INPUTS / "ref.tif")


def written(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def read(file, **reading):
    return decode_photo(file, "x.tif", Reading(**reading))


def shows(photo, expected, within=0):
    return np.abs(photo.pixels.astype(int) - np.atleast_3d(expected)).mean() <= within


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("ref.tif", {}, 30),
        ("hot_pixels.tif", {}, 30),
        ("hot_pixels_clean.tif", {}, 30),
        ("nodata.tif", {}, 30),
        ("two_samples.tif", {"channel": 1}, 30),
        ("channels.ome.tif", {"channel": "DAPI"}, 30),
        ("zstack.tif", {}, 30),
        ("geo.tif", {}, 30),
    ],
)
def test_the_right_answers(counter, name, options, count):
    assert counter.count(INPUTS / name, INPUT_BOXES, **options).count == count


def boxes_on_the_brightest(photo, many):
    """Around the brightest spots, and then ever dimmer ones."""
    grey, boxes = cv2.GaussianBlur(photo.pixels[..., 0].astype(np.float32), (0, 0), 4), []
    for _ in range(many):
        y, x = map(int, np.unravel_index(grey.argmax(), grey.shape))
        boxes.append((x - 10, y - 10, x + 10, y + 10))
        cv2.circle(grey, (x, y), 16, 0, -1)
    return boxes


@pytest.mark.parametrize(("name", "channel"), [("two_samples.tif", 2), ("channels.ome.tif", "GFP")])
def test_the_other_channel_holds_five(counter, name, channel):
    boxes = boxes_on_the_brightest(load_photo(INPUTS / name, Reading(channel=channel)), 2)
    assert counter.count(INPUTS / name, boxes, channel=channel).count == 5


def test_bright_and_dim_objects_with_a_box_on_each_sort(counter):
    boxes = boxes_on_the_brightest(load_photo(INPUTS / "bright_and_dim.tif"), 28)
    assert counter.count(INPUTS / "bright_and_dim.tif", [boxes[0], boxes[-1]]).count == 30


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("many", [2, 4, 6])
@pytest.mark.parametrize(
    "layout",
    [
        {"ome": True, "metadata": {"axes": "CYX"}, "photometric": "minisblack"},
        {"imagej": True, "metadata": {"axes": "CYX"}},
        {"photometric": "minisblack", "planarconfig": "separate"},
        {"photometric": "minisblack", "planarconfig": "contig"},
    ],
    ids=["ome", "imagej", "planar", "interleaved"],
)
def test_channels_open_as_a_composite_or_one_by_one(dtype, many, layout):
    planes = PLANES[:many].astype(dtype) * dtype(np.iinfo(dtype).max // 255)
    file = written(
        np.moveaxis(planes, 0, 2) if layout.get("planarconfig") == "contig" else planes, **layout
    )
    assert len(read(file).facts.channels) == many
    assert np.ptp(read(file).pixels, axis=2).any()
    assert shows(read(file, channel=many), PLANES[many - 1])
    with pytest.raises(InputError, match="no channel 'DAPI'. Choose one of: 1"):  # noqa: RUF043
        read(file, channel="DAPI")


def test_an_extra_sample_is_alpha_only_if_the_file_says_so():
    samples = np.dstack([COLOUR, np.tri(*COLOUR.shape[:2], dtype=np.uint8) * 255])
    infrared = written(samples, photometric="rgb", extrasamples=["unspecified"])
    assert shows(read(infrared), COLOUR)
    assert shows(read(infrared, channel=4), samples[..., 3])
    assert (
        read(written(samples, photometric="rgb", extrasamples=["unassalpha"])).pixels[0, -1] == 255
    ).all()


@pytest.mark.parametrize(
    "options",
    [
        {"bigtiff": True, "byteorder": ">"},
        *({"compression": name} for name in ("jpeg2000", "jpegxl", "lerc", "webp", "jpeg", "zstd")),
        {"tile": (32, 32)},
    ],
    ids=str,
)
def test_every_way_of_storing_a_colour_picture(options):
    assert shows(read(written(COLOUR, **options)), COLOUR, 4)


@pytest.mark.parametrize("mode", ["1", "P", "LA", "CMYK", "YCbCr", "LAB"])
def test_pillows_modes(mode):
    image, file = Image.fromarray(COLOUR).convert(mode), io.BytesIO()
    image.save(file, "TIFF")
    assert shows(read(file.getvalue()), image.convert("RGB"), 1)


@pytest.mark.parametrize(
    "flavour", [{"imagej": True}, {"ome": True}, {"imagej": True, "truncate": True}], ids=str
)
def test_stacks_and_series(flavour):
    stack, series = (written(PLANES, metadata={"axes": axes}, **flavour) for axes in ("ZYX", "TYX"))
    assert shows(read(stack), PLANES.max(0))
    assert "maximum projection" in read(stack).facts.notes[0]
    assert shows(read(stack, frame=3), PLANES[2])
    assert shows(read(series), PLANES[0])
    assert shows(read(series, frame="max"), PLANES.max(0))
    with pytest.raises(InputError, match="no time point 7: it holds 6"):
        read(series, frame=7)
    all_axes = np.stack([PLANES, 255 - PLANES], 1).reshape(2, 3, 2, *PLANES.shape[1:])
    photo = read(written(all_axes, metadata={"axes": "TZCYX"}, **flavour), frame=2, channel=2)
    assert shows(photo, (255 - PLANES[3:]).max(0))


def test_a_thumbnail_or_pyramid_is_never_taken_for_the_picture():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(COLOUR[::4, ::4], subfiletype=1)
        writer.write(COLOUR, subifds=1)
        writer.write(COLOUR[::2, ::2], subfiletype=1)
    photo = read(file.getvalue())
    assert (shows(photo, COLOUR), photo.facts.frames) == (True, 1)


@pytest.mark.parametrize("name", ["raw.dng", "renamed.tif"])
def test_camera_raw_is_refused_by_name(name):
    with pytest.raises(InputError, match="camera RAW"):
        decode_photo((INPUTS / "raw.dng").read_bytes(), name)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (np.s_[::37, ::41], 65535),
        (np.s_[:, 100], 65535),
        (np.s_[8:15, 8:15], 60000),
        (np.s_[:40], np.nan),
    ],
    ids=["hot pixels", "burnt column", "speck", "NaN"],
)
def test_stray_values_do_not_set_the_range(place, value):
    spoilt = NUCLEI.astype(np.float32)
    spoilt[place] = value
    clean, photo = read(written(NUCLEI)).pixels, read(written(spoilt)).pixels
    assert np.quantile(photo[50:, 110:], 0.98) == pytest.approx(
        np.quantile(clean[50:, 110:], 0.98), rel=0.3
    )


def test_a_few_true_objects_on_a_dark_field_still_set_the_range():
    field = np.random.default_rng(0).normal(100, 8, (1024, 1024))
    cv2.circle(field, (500, 500), 8, 3000, -1)
    pixels = read(written(field.astype(np.uint16))).pixels
    assert pixels[500, 500, 0] > 150 > 20 > np.median(pixels)


def test_pixel_size_and_map_position():
    assert load_photo(INPUTS / "channels.ome.tif").facts.pixel_size == PixelSize(
        length=0.65, unit="µm"
    )
    imagej = written(NUCLEI, imagej=True, resolution=(4, 4), metadata={"unit": "micron"})
    assert read(imagej).facts.pixel_size == PixelSize(length=0.25, unit="µm")
    assert (
        read(written(COLOUR, resolution=(72, 72), resolutionunit="inch")).facts.pixel_size is None
    )
    facts = load_photo(INPUTS / "geo.tif").facts
    assert (facts.pixel_size.length, facts.map_position.crs) == (pytest.approx(0.05), "EPSG:32633")
    assert np.reshape(facts.map_position.transform, (2, 3)) @ (40, 40, 1) == pytest.approx(
        (500002, 3999998), abs=0.01
    )


def test_stated_pixel_sizes_set_the_scale_and_the_examples_channel_is_followed(
    counter, tmp_path, monkeypatch
):
    planes = tifffile.imread(INPUTS / "channels.ome.tif")[::-1].repeat(3, 1).repeat(3, 2)
    metadata = {
        "axes": "CYX",
        "PhysicalSizeX": 650 / 3,
        "PhysicalSizeXUnit": "nm",
        "Channel": {"Name": ["DAPI", "GFP"]},
    }
    tifffile.imwrite(tmp_path / "near.ome.tif", planes[:, :, :600], metadata=metadata)
    monkeypatch.delattr("counting.methods.refined.zoom._probe")
    examples = Exemplars(INPUTS / "channels.ome.tif", INPUT_BOXES, channel="DAPI")
    expected = counter.count(
        INPUTS / "channels.ome.tif", INPUT_BOXES, channel="DAPI", region=[(0, 0), (200, 256)]
    )
    assert counter.count(tmp_path / "near.ome.tif", exemplars=examples).count == pytest.approx(
        expected.count, abs=1
    )


@given(
    st.sampled_from(["channels.ome.tif", "zstack.tif", "geo.tif"]),
    st.integers(0, 700),
    st.binary(max_size=3),
)
def test_a_damaged_tiff_gives_pixels_or_an_input_error(name, place, noise):
    file = (INPUTS / name).read_bytes()
    with contextlib.suppress(InputError):
        pixels = read(file[:place] + noise + file[place + len(noise) :]).pixels
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
