import numpy as np
import pandas
import pytest
from playwright.sync_api import expect

import counting
from tests.support import INPUT_BOXES, INPUTS


@pytest.fixture
def measuring(with_coins):
    with_coins.press("Measure sizes")
    expect(with_coins.page.locator("#sizes")).to_contain_text("Mean")
    return with_coins


def test_a_line_sets_the_scale_and_the_histograms_limit_filters_the_count(measuring, tmp_path):
    visitor, page = measuring, measuring.page
    visitor.press("Set the scale")
    visitor.drag(20, 20, 220, 20)
    page.fill("#scale-length", "100")
    page.keyboard.press("Enter")
    expect(page.locator("#pixel-size")).to_contain_text("A pixel is 0.5 mm")
    chart = page.locator("#histogram").bounding_box()
    page.mouse.move(chart["x"] + 4, chart["y"] + 30)
    expect(page.locator("#histogram .pointed")).to_have_count(1)
    page.mouse.down()
    page.mouse.move(chart["x"] + chart["width"] / 2, chart["y"] + 30, steps=4)
    page.mouse.up()
    count, least = visitor.count(), float(page.input_value("#lowest"))
    assert 2 < count < 20
    objects = pandas.read_excel(visitor.export("xlsx", tmp_path), "Objects")
    assert (len(objects), objects["diameter"].min() >= least) == (count, True)
    (saved,) = counting.open(visitor.export("counting", tmp_path)).results
    assert (saved.count, "diameter from" in saved.notes[0]) == (count, True)
    visitor.press("Undo")
    assert visitor.count() == 24


def test_an_outline_is_redrawn_or_left_out(measuring, tmp_path):
    visitor, mouse = measuring, measuring.page.mouse
    visitor.press("Fix an outline")
    visitor.click(155, 50)
    mouse.move(*visitor.on_screen(35, 115))
    mouse.down()
    for corner in [(55, 115), (55, 135), (35, 135)]:
        mouse.move(*visitor.on_screen(*corner))
    mouse.up()
    areas = pandas.read_csv(visitor.export("csv", tmp_path))["area"][1:]
    assert (len(areas), areas.isna().sum(), areas.min()) == (24, 1, pytest.approx(400, rel=0.05))


def test_a_files_scale_gives_a_count_per_area_and_edges_can_be_left_out(visitor):
    visitor.upload(INPUTS / "edges.tif")
    for box in INPUT_BOXES:
        visitor.drag(*box)
    visitor.press("Measure sizes")
    visitor.page.check("#exclude-edges")
    expect(visitor.page.locator("#count")).to_have_text("20")
    visitor.upload(INPUTS / "geo.tif")
    visitor.drag(*INPUT_BOXES[0])
    visitor.press("Measure sizes")
    expect(visitor.page.locator("#pixel-size")).to_contain_text("0.1831 per m²")


def test_a_grid_and_a_circle_each_have_their_count(with_coins, tmp_path):
    visitor, page = with_coins, with_coins.page
    visitor.press("Region")
    page.select_option("#region-kind", "squares")
    visitor.drag(0, 8, 376, 303)
    expect(page.locator("#regions b")).to_have_text(["4"] * 6)
    visitor.press("Remove all")
    page.select_option("#region-kind", "circles")
    visitor.drag(72, 125, 120, 125)
    page.get_by_label("Name of Region 1").fill("=dish")
    page.keyboard.press("Enter")
    assert visitor.count() == 2
    (saved,) = counting.open(visitor.export("counting", tmp_path)).results
    assert saved.region_counts == {"=dish": {"objects": 2}}


def test_a_whole_job_goes_into_one_workbook(with_trays, tmp_path):
    objects = pandas.read_excel(with_trays.export("xlsx", tmp_path), "Objects")
    assert objects.groupby("image").size().tolist() == [9, 12, 15]
    assert np.isfinite(objects["area"]).all()
