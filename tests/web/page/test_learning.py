import numpy as np
import pytest
from playwright.sync_api import expect

import counting
from benchmarks import pictures
from tests.support import PILLS, saved

SHADES = PILLS[0], pictures.pill((0.85, 0.45, 0.25))


@pytest.fixture
def with_red_boxes(visitor):
    visitor.example("Pills")
    visitor.press("Remove class 2")
    expect(visitor.page.locator("#count")).to_have_text("96")
    visitor.press("Fix dots")
    return visitor


def test_a_click_shows_at_once_others_follow_and_one_undo_takes_back_both(with_red_boxes):
    visitor, page, held = with_red_boxes, with_red_boxes.page, []
    page.route("**/counting/learn", lambda route: held.append(route), times=1)
    visitor.click(898, 545)
    expect(page.locator("#count")).to_have_text("95")
    page.wait_for_timeout(100)
    held[0].continue_()
    expect(page.locator("#followed")).to_contain_text("Also removed")
    assert visitor.count() < 70
    visitor.press("Undo")
    assert visitor.count() == 96
    visitor.click(898, 545)
    visitor.press("Keep only my change")
    expect(page.locator("#count")).to_have_text("95")
    visitor.press("Undo")
    expect(page.locator("#count")).to_have_text("96")
    page.uncheck("#learning")
    visitor.click(898, 545)
    visitor.reload()
    assert visitor.count() == 95


def test_a_dot_added_and_clicked_off_leaves_nothing(with_coins, tmp_path):
    with_coins.press("Fix dots")
    for count in ("25", "24"):
        with with_coins.page.expect_response("**/counting/learn"):
            with_coins.click(130, 90)
        expect(with_coins.page.locator("#count")).to_have_text(count)
    assert counting.open(with_coins.export("counting", tmp_path)).results[0].entry.corrections == []


def test_the_sheet_is_answered_by_keyboard(visitor, tmp_path):
    page, picture = visitor.page, pictures.scatter((400, 300), 150, 40, gap=0.45)
    visitor.upload(saved(picture, tmp_path / "pile.png"))
    visitor.drag(*picture.examples()[0])
    visitor.press("Check the doubtful")
    tiles = page.locator("#sheet button")
    expect(tiles).to_have_count(12)
    before, first = (
        tiles.nth(5).get_attribute("aria-pressed"),
        tiles.first.locator("img").get_attribute("src"),
    )
    for key in ("ArrowDown", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(tiles.nth(5)).not_to_have_attribute("aria-pressed", before)
    page.keyboard.press("Enter")
    expect(tiles.first.locator("img")).not_to_have_attribute("src", first)
    page.keyboard.press("Escape")
    (result,) = counting.open(visitor.export("counting", tmp_path)).results
    assert (len(result.entry.corrections), result.count) == (12, visitor.count())
    expect(page.locator("#trust")).to_have_attribute("data-level", result.reliability)


def test_a_checked_photo_teaches_the_others(visitor, tmp_path):
    page, scenes = (
        visitor.page,
        [pictures.scatter((520, 400), 20, 46, SHADES, random_seed=n) for n in (1, 2, 3)],
    )
    visitor.upload([saved(scene, tmp_path / f"{n}.png") for n, scene in enumerate(scenes)])
    visitor.drag(*scenes[0].examples()[0])
    expect(page.locator("#cards b")).to_have_text(["20"] * 3)
    visitor.press("Fix dots")
    page.uncheck("#learning")
    for point in scenes[0].points[scenes[0].kinds == 1]:
        visitor.click(*point)
    page.check("#checked")
    expect(page.locator("#lesson")).to_have_text(
        "Learnt from 1 checked photo: the total went from 50 to 30."
    )
    examples = counting.Exemplars.load(visitor.export("counting", tmp_path))
    assert counting.count(scenes[2].pixels, exemplars=examples).count == 10
    visitor.press("Undo")
    expect(page.locator("#cards b")).to_have_text(["10", "20", "20"])


def test_a_dot_is_given_another_class(visitor):
    visitor.example("Pills")
    visitor.press("Class")
    visitor.page.uncheck("#learning")
    visitor.click(898, 545)
    assert np.array(visitor.page.locator(".class b").all_inner_texts(), int).tolist() == [49, 47]
