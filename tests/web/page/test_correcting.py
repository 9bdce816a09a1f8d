import json

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import counting
from benchmarks import pictures
from tests.support import rows_of, saved


def correct(visitor, coin_result):
    """Add two dots, and remove one."""
    visitor.press("Fix dots")
    visitor.page.uncheck("#learning")
    visitor.click(20, 20)
    visitor.click(130, 90)
    visitor.click(*coin_result.points[0])
    expect(visitor.page.locator("#summary")).to_have_text("found 24, added 2, removed 1")


def test_corrections_survive_a_recount_and_a_reload_and_can_be_undone(with_coins, coin_result):
    visitor, page = with_coins, with_coins.page
    correct(visitor, coin_result)
    x, y = coin_result.points[10]
    visitor.drag(x, y, x + 7, y + 7)
    assert visitor.count() == 25
    visitor.press("Undo")
    visitor.press("Box")
    visitor.drag(80, 106, 124, 146)
    assert visitor.count() == 25
    page.wait_for_timeout(300)
    page.reload()
    expect(page.locator("#summary")).to_have_text("found 24, added 2, removed 1")
    visitor.await_photo()
    assert len(visitor.boxes()) == 4


def test_an_added_dot_is_not_doubled_when_its_object_is_found(with_coins, coin_result):
    with_coins.page.fill("#sensitivity", "0")
    missed = coin_result.points[coin_result.dots["confidence"].argmin()]
    before = with_coins.count()
    assert before < 24
    with_coins.press("Fix dots")
    with_coins.click(*(missed + 3))
    assert with_coins.count() == before + 1
    with_coins.page.fill("#sensitivity", "0.5")
    assert with_coins.count() == 24


def test_the_slider_does_not_call_the_server(visitor, tmp_path):
    picture = pictures.scatter((400, 300), 150, 40, gap=0.45)
    visitor.upload(saved(picture, tmp_path / "pile.png"))
    visitor.drag(*picture.examples()[0])
    usual, requests = visitor.count(), []
    visitor.page.on("request", lambda request: requests.append(request.url))
    visitor.page.fill("#sensitivity", "0.95")
    assert visitor.count() > usual
    assert not [url for url in requests if "page_count" in url]


def test_erasing_and_regions(with_coins):
    visitor = with_coins
    visitor.page.keyboard.press("e")
    visitor.drag(10, 125, 380, 122)
    assert visitor.count() == 18
    visitor.press("Undo")
    visitor.press("Region")
    visitor.drag(2, 2, 380, 160)
    assert visitor.count() == 12
    for corner in [(5, 10), (128, 10), (140, 300), (5, 300), (5, 10)]:
        visitor.click(*corner)
    assert visitor.count() == 8
    visitor.press("Count the whole photo")
    assert visitor.count() == 24


def test_negatives_then_classes_whose_names_stay_text(visitor, two_colours, tmp_path):
    page, name = visitor.page, '=<img src=x onerror="x()">'
    visitor.upload(saved(two_colours, tmp_path / "pills.png"))
    visitor.drag(*two_colours.examples(0)[0])
    visitor.press("Not these")
    visitor.drag(*two_colours.examples(1)[0])
    assert visitor.count() == 20
    visitor.press("Undo")
    visitor.press("Count another kind too")
    visitor.drag(*two_colours.examples(1)[0])
    page.get_by_label("Name of class 2").fill(name)
    page.keyboard.press("Enter")
    assert visitor.count() == 40
    expect(page.locator(".class b")).to_have_text(["20", "20"])
    assert rows_of(visitor.export("csv", tmp_path).read_bytes())[1]["class"] == f"'{name}"


def test_exports_hold_the_corrections_and_a_project_reopens_exactly(
    visit, with_coins, coin_result, tmp_path
):
    correct(with_coins, coin_result)
    files = {
        ending: with_coins.export(ending, tmp_path)
        for ending in ("png", "csv", "json", "npy", "counting")
    }
    assert Image.open(files["png"]).size == (384, 303)
    assert [row["kind"] for row in rows_of(files["csv"].read_bytes())] == [
        "total",
        *["found"] * 23,
        "added",
        "added",
    ]
    assert len(json.loads(files["json"].read_text())["annotations"]) == 25
    assert np.array_equal(np.load(files["npy"]), coin_result.density)

    other = visit()
    other.upload(files["counting"])
    expect(other.page.locator("#summary")).to_have_text("found 24, added 2, removed 1")
    (tmp_path / "again").mkdir()
    again = counting.open(other.export("counting", tmp_path / "again"))
    assert again.record.model_dump() == counting.open(files["counting"]).record.model_dump()
    assert again.results[0].count == 25

    files["counting"].write_bytes(files["counting"].read_bytes()[:5000])
    other.page.set_input_files("#photo-file", files["counting"])
    expect(other.page.locator("#alert")).to_contain_text("damaged")
    assert other.count() == 25
