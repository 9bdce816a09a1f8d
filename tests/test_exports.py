import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from counting import InputError
from counting.document import Document
from counting.project import read_project
from counting.tables import to_csv
from tests.conftest import COIN_BOXES


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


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


def test_a_project_reopens_exactly(coin_result, coins, tmp_path):
    coin_result.save(tmp_path / "coins.counting")
    photo, document = read_project(tmp_path / "coins.counting")
    assert photo.file == coins.read_bytes()
    assert document == Document.of_result(coin_result)


def test_a_version_1_project_opens():
    photo, document = read_project(Path(__file__).parent / "version-1.counting")
    assert photo.size == (160, 120)
    assert document.totals() == [("seeds", 5)]
    assert (len(document.added), len(document.removed), len(document.panels)) == (1, 1, 1)
    assert document.outcome.density.array().sum() > 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer Counting"),
        ({"size": [5, 5]}, "not the size"),
        ({"classes": []}, "not valid: classes"),
        ({"dots": [{"x": 1, "y": 1, "label": 3}]}, "no class"),
        ({"settings": {"method": "magic"}}, "method is unknown"),
    ],
)
def test_a_newer_or_altered_project_is_refused(coin_result, coins, tmp_path, change, cause):
    with zipfile.ZipFile(tmp_path / "x.counting", "w") as archive:
        archive.writestr(
            "project.json", json.dumps(Document.of_result(coin_result).model_dump() | change)
        )
        archive.write(coins, "photo")
    with pytest.raises(InputError, match=cause):
        read_project(tmp_path / "x.counting")


@given(st.floats(0, 1), st.booleans())
def test_a_damaged_project_is_refused_or_unharmed(tmp_path_factory, place, cut):
    whole = Path(__file__).parent / "version-1.counting"
    content, path = (
        bytearray(whole.read_bytes()),
        tmp_path_factory.getbasetemp() / "damaged.counting",
    )
    index = int(place * (len(content) - 1))
    content[index] ^= 0x55
    path.write_bytes(content[:index] if cut else content)
    try:
        assert read_project(path)[1] == read_project(whole)[1]
    except InputError as error:
        assert "damaged" in str(error)
