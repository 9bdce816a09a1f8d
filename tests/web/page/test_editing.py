"""Slips and interruptions that must not cost an action or give a wrong count."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import saved


def slip(visitor, x, y):
    """A click that moves 5 by 4 screen pixels."""
    (left, top), mouse = visitor.on_screen(x, y), visitor.page.mouse
    mouse.move(left, top)
    mouse.down()
    mouse.move(left + 5, top + 4, steps=2)
    mouse.up()


def region_of(visitor):
    corners = visitor.page.locator("#views polygon.line").first.get_attribute("points")
    return np.array([corner.split(",") for corner in corners.split()], float)


def test_a_slipped_click_is_a_click(with_coins):
    slip(with_coins, 130, 90)
    assert len(with_coins.boxes()) == 3
    with_coins.press("Fix dots")
    slip(with_coins, 130, 90)
    assert with_coins.count() == 25
    with_coins.press("Region")
    slip(with_coins, 200, 90)
    expect(with_coins.page.locator("#clear-region")).to_be_hidden()


def test_space_pans_after_a_toolbar_click(with_coins):
    with_coins.press("Zoom in")
    before = with_coins.on_screen(0, 0)
    with_coins.page.mouse.move(*with_coins.on_screen(200, 160))
    with_coins.page.keyboard.down("Space")
    with_coins.drag(200, 160, 170, 130)
    with_coins.page.keyboard.up("Space")
    assert (len(with_coins.boxes()), with_coins.on_screen(0, 0)[1] < before[1]) == (3, True)


def test_undo_takes_back_a_slider_or_a_corner_and_nothing_else(with_coins):
    page = with_coins.page
    with_coins.press("Fix dots")
    with_coins.click(130, 90)
    page.fill("#sensitivity", "0")
    with_coins.press("Undo")
    assert (with_coins.count(), page.input_value("#sensitivity")) == (25, "0.5")
    with_coins.press("Region")
    for corner in [(5, 10), (128, 10), (300, 160)]:
        with_coins.click(*corner)
    page.keyboard.press("Control+z")
    for corner in [(140, 300), (5, 300), (5, 10)]:
        with_coins.click(*corner)
    assert (len(region_of(with_coins)), with_coins.count()) == (4, 9)
    with_coins.press("Undo")
    assert with_coins.count() == 25


def test_a_region_moves_and_a_rectangle_stays_one(with_coins):
    with_coins.press("Region")
    with_coins.drag(10, 10, 130, 90)
    with_coins.drag(70, 50, 70, 120)
    with_coins.drag(130, 160, 190, 165)
    assert region_of(with_coins) == pytest.approx(
        np.array([(10, 80), (190, 80), (190, 165), (10, 165)]), abs=1
    )
    assert with_coins.count() == 3


def test_the_first_stroke_after_typing_counts_and_the_active_class_stays(
    visitor, two_colours, tmp_path
):
    page = visitor.page
    visitor.upload(saved(two_colours, tmp_path / "pills.png"))
    visitor.drag(*two_colours.examples(0)[0])
    visitor.press("Count another kind too")
    page.get_by_label("Name of class 2").fill("yellow")
    visitor.drag(*two_colours.examples(1)[0])
    expect(page.locator(".class b")).to_have_text(["20", "20"])
    visitor.press("Count another kind too")
    visitor.press("Draw class 2")
    visitor.press("Remove class 1")
    expect(page.locator(".class:has([aria-pressed=true]) input")).to_have_value("yellow")


def test_a_click_during_a_recount_is_kept(with_coins):
    held = []
    with_coins.page.route("**/call/page_count", lambda route: held.append(route))
    with_coins.drag(80, 106, 124, 146)
    with_coins.press("Fix dots")
    with_coins.click(130, 90)
    with_coins.click(155, 50)
    expect(with_coins.page.locator("#count")).to_have_text("…")
    held[0].continue_()
    expect(with_coins.page.locator("#summary")).to_have_text("found 24, added 1, removed 1")


def test_a_density_view_and_slow_settings_do_not_carry_over(with_coins):
    with_coins.press("Before")
    with_coins.page.click("#paper-settings")
    with_coins.press("Examples")
    assert with_coins.example("Pills") == 96
    expect(with_coins.page.locator("[data-layer=dots]")).to_have_attribute("aria-pressed", "true")


def test_finding_examples_asks_before_it_replaces_boxes(with_coins):
    before, questions = with_coins.boxes(), []
    with_coins.page.on(
        "dialog", lambda question: [questions.append(question.message), question.dismiss()]
    )
    with_coins.press("CountFormer")
    with_coins.press("Find examples for me")
    assert (len(questions), with_coins.boxes()) == (1, before)


def test_the_eraser_shows_its_size_and_a_key_hides_the_marks(with_coins):
    with_coins.press("Erase")
    with_coins.click(155, 50)
    expect(with_coins.page.locator("#views .ring").first).to_be_visible()
    assert with_coins.count() == 23
    with_coins.page.keyboard.press("v")
    assert (with_coins.boxes(), with_coins.count()) == ([], 23)
