import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import counting
from counting import InputError
from counting.core.tally import Tally
from counting.drawing.marks import draw_marks
from counting.io.tables import to_csv
from tests.support import COIN_BOXES, rows_of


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
