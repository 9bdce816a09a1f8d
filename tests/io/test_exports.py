import json
import zipfile

import cv2
import numpy as np
import openpyxl
import pandas
import pytest
import roifile
import shapely
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

import counting
from benchmarks import pictures
from counting import InputError
from counting.core.tally import Tally
from counting.drawing.marks import draw_marks
from counting.io.tables import to_csv
from tests.support import COIN_BOXES, INPUT_BOXES, INPUTS, PILLS, rows_of


def test_the_marked_photo_is_full_size_with_a_mark_on_each_dot(coin_result, tmp_path):
    coin_result.save(tmp_path / "marked.PNG")
    pixels = np.asarray(Image.open(tmp_path / "marked.PNG"))
    x, y = coin_result.points.astype(int).T
    assert pixels.shape == (303, 384, 3)
    assert (pixels[y, x] == (0, 230, 118)).all()


def test_csv_and_coco_hold_the_dots_and_totals(counter, two_colours, tmp_path):
    result = counter.count(
        two_colours.pixels,
        classes={"=1+1": two_colours.examples(0), 'gelb, "groß"': two_colours.examples(1)},
    )
    result.save(tmp_path / "dots.csv")
    rows = rows_of((tmp_path / "dots.csv").read_bytes())
    assert [(row["class"], row["count"]) for row in rows if row["kind"] == "total"] == [
        ("'=1+1", "20"),
        ('gelb, "groß"', "20"),
    ]
    assert [[float(row["x"]), float(row["y"])] for row in rows[2:]] == result.points.tolist()

    result.save(tmp_path / "coco.json")
    coco = json.loads((tmp_path / "coco.json").read_text())
    assert [one["name"] for one in coco["categories"]] == result.class_names
    assert [one["keypoints"][:2] for one in coco["annotations"]] == result.points.tolist()
    assert [one["category_id"] - 1 for one in coco["annotations"]] == result.dots["label"].tolist()


def test_density_exports(counter, coins, tmp_path):
    result = counter.count(coins, COIN_BOXES, k=0)
    for name in ("map.npy", "a.density.png", "a.raw-density.png"):
        result.save(tmp_path / name)
    assert np.array_equal(np.load(tmp_path / "map.npy"), result.density)
    assert (tmp_path / "a.density.png").read_bytes() != (
        tmp_path / "a.raw-density.png"
    ).read_bytes()
    for name, cause in [("coco.json", "needs dots"), ("what.docx", "Cannot tell a format")]:
        with pytest.raises(InputError, match=cause):
            result.save(tmp_path / name)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_text_stays_text_in_a_spreadsheet(text):
    cell = rows_of(to_csv(["name"], [[text]]))[0]["name"]
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@"))


def test_an_estimate_without_boxes_is_not_given_to_a_named_class(counter, two_colours, tmp_path):
    classes = {"red": two_colours.examples(0), "yellow": two_colours.examples(1)}
    counter.count(two_colours.pixels, classes=classes).save(tmp_path / "pills.counting")
    job = counting.open(tmp_path / "pills.counting")
    record = job.record.changed(settings=job.record.settings.changed(method="countformer"))
    counting.Job(record, job.files).recount().save(tmp_path / "pills.csv")
    (row,) = rows_of(tmp_path / "pills.csv")
    assert (row["class"], float(row["count"])) == ("objects", pytest.approx(40, rel=0.15))


def test_negative_density_is_drawn_as_none(coin_result):
    def picture(low):
        density = np.float32([[1, low], [0, 0]])
        detection = coin_result.detection.changed(density=density, raw_density=density)
        entry = coin_result.entry.changed(detections={"refined": detection})
        return draw_marks(coin_result.photo.pixels, Tally(coin_result.record, entry), "raw_density")

    assert np.array_equal(picture(-0.1), picture(0))


@pytest.fixture(scope="module")
def named(counter, two_colours):
    classes = {"=1+1": two_colours.examples(0), "http://x.test $a$": two_colours.examples(1)}
    regions = {"@left": [(0, 0), (320, 480)], "right": [(320, 0), (640, 480)]}
    return counter.count(
        two_colours.pixels, classes=classes, regions=regions, pixel_size=0.2, unit="mm"
    )


def test_a_workbook_has_totals_and_objects_and_keeps_text_as_text(named, tmp_path):
    named.save(tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= set("snb")
    summary, objects = (
        pandas.read_excel(tmp_path / "a.xlsx", name) for name in ("Summary", "Objects")
    )
    assert summary.query("kind == 'total'")[["class", "count"]].values.tolist() == [
        [name, 20] for name in named.class_names
    ]
    assert summary.query("kind == 'region'")["count"].sum() == 40
    assert objects["diameter"].tolist() == pytest.approx(named.table["diameter"].tolist())


def test_a_workbook_has_counts_per_square_millimetre_and_a_histogram(counter, coins, tmp_path):
    result = counter.count(coins, COIN_BOXES, pixel_size=0.5, unit="um")
    result.save(tmp_path / "a.xlsx")
    summary, sizes = (pandas.read_excel(tmp_path / "a.xlsx", one) for one in ("Summary", "Sizes"))
    assert summary["count_per_mm²"].item() == pytest.approx(24 / (0.192 * 0.1515), 1e-4)
    assert list(sizes) == ["diameter from, µm", "up to, µm", "objects"]
    diameters = result.table["diameter"]
    assert sizes["objects"].sum() == 24
    for low, high, many in sizes.values:
        assert many == ((diameters >= low) & (diameters < high)).sum()
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(tmp_path / "a.xlsx").namelist()


def test_new_csv_columns_follow_the_first_seven(named, tmp_path):
    named.save(tmp_path / "a.csv")
    last = rows_of(tmp_path / "a.csv")[-1]
    assert list(last)[:7] == ["image", "class", "kind", "count", "x", "y", "confidence"]
    assert (float(last["area"]), last["unit"]) == (pytest.approx(named.table["area"][-1]), "mm")


def test_coco_the_mask_and_the_rois_hold_the_same_outlines(named, tmp_path):
    for name in ("a.json", "a.tif", "a.roi.zip"):
        named.save(tmp_path / name)
    coco, mask, rois = (
        COCO(tmp_path / "a.json"),
        tifffile.imread(tmp_path / "a.tif"),
        roifile.roiread(tmp_path / "a.roi.zip"),
    )
    assert mask.max() == len(rois) == len(coco.anns) == 40
    for number, annotation in coco.anns.items():
        theirs, ours = coco.annToMask(annotation) > 0, mask == number
        assert (theirs & ours).sum() / (theirs | ours).sum() > 0.95
        assert annotation["area"] == pytest.approx(ours.sum(), rel=0.02)
        assert annotation["bbox"] == pytest.approx(cv2.boundingRect(ours.astype(np.uint8)), abs=1.5)
        assert rois[number - 1].coordinates() == pytest.approx(named.outlines[number - 1], abs=0.01)


def test_geojson_is_on_the_map_or_in_pixels(counter, named, tmp_path):
    counter.count(INPUTS / "geo.tif", INPUT_BOXES).save(tmp_path / "map.geojson")
    on_the_map = json.loads((tmp_path / "map.geojson").read_text())
    assert on_the_map["crs"]["properties"]["name"].endswith("EPSG::32633")
    assert shapely.from_geojson(json.dumps(on_the_map)).contains(shapely.Point(500002, 3999998))
    named.save(tmp_path / "slide.geojson")
    first = json.loads((tmp_path / "slide.geojson").read_text())["features"][0]
    assert shapely.geometry.shape(first["geometry"]).contains(shapely.Point(named.points[0]))
    assert first["properties"]["classification"]["name"] in named.class_names


def test_a_report_has_a_margin_and_numbers_if_asked(named, tmp_path):
    for name in ("report.png", "a.numbered.png"):
        named.save(tmp_path / name)
    plain, numbered = (
        np.asarray(Image.open(tmp_path / name)) for name in ("report.png", "a.numbered.png")
    )
    assert plain.shape[1] / plain.shape[0] > 1.25 * 640 / 480
    assert (plain[:, -20:] == 255).mean() > 0.9
    assert (plain != numbered).any()


def test_the_total_covers_no_object(counter, tmp_path):
    places = np.array([(x, y) for x in range(30, 300, 55) for y in (30, 85)])
    picture = pictures.scatter((330, 200), len(places), 44, PILLS[:1], places=places)
    counter.count(picture.pixels, picture.boxes[-2:]).save(tmp_path / "a.png")
    label = (np.asarray(Image.open(tmp_path / "a.png")) == (17, 24, 39)).all(2)
    assert (label[:108, :273].any(), label.any()) == (False, True)
