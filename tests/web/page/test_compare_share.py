import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import COIN_BOXES


def compare(visitor):
    visitor.press("Compare")
    visitor.page.click("#compare-run")
    visitor.page.fill("#true-count", "24")
    expect(visitor.page.locator("#ranking li", has_text="error")).to_have_count(3)


def test_compare_shows_errors_zooms_together_and_downloads(with_coins, tmp_path):
    page = with_coins.page
    compare(with_coins)
    expect(page.locator("#panels figcaption")).to_contain_text(
        ["error 0,", "error +3.", "error +2."]
    )
    expect(page.locator("#ranking .best .title")).to_have_text("Refined")
    overlay = page.locator("#panels .overlay").last
    after = overlay.get_attribute("href")
    with_coins.press("Before threshold")
    expect(overlay).not_to_have_attribute("href", after)
    whole = page.locator("#panels svg").last.get_attribute("viewBox")
    page.locator("#panels .viewport").first.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -400)
    page.keyboard.up("Control")
    expect(page.locator("#panels svg").last).not_to_have_attribute("viewBox", whole)
    assert Image.open(with_coins.download("#compare-save", tmp_path)).width > 1500


@pytest.mark.parametrize("viewport", [(1280, 800), (390, 780)], ids=["laptop", "phone"])
def test_every_count_is_in_view_a_slow_panel_is_skipped_and_the_wheel_scrolls(visit, viewport):
    visitor = visit(viewport=dict(zip(("width", "height"), viewport, strict=True)))
    page = visitor.page
    visitor.example("Coins")
    page.fill("#sensitivity", "0.8")
    visitor.press("Compare")
    for choice in ("CountFormer", "k = 3", "Use the threshold"):
        page.locator("#compare-choices").get_by_label(choice).click()
    page.click("#compare-run")
    for _ in range(2):
        page.locator("#ranking li", has_text="k = 3").get_by_text("Skip", exact=True).filter(
            visible=True
        ).first.click()
    expect(page.locator("#ranking b:not(:empty)")).to_have_count(4)
    expect(page.locator("#ranking li", has_text="no threshold")).to_have_count(4)
    for row in page.locator("#ranking li").all():
        expect(row).to_be_in_viewport(ratio=1)
    expect(page.locator("#compare-remarks")).to_contain_text("sensitivity is 0.8")
    page.locator("#panels .viewport").first.hover()
    page.mouse.wheel(0, 600)
    page.wait_for_function("document.querySelector('#compare-dialog').scrollTop > 50")


def test_a_link_opens_the_same_work_without_counting_until_it_is_deleted(visit, visitor, coins):
    visitor.upload(coins)
    for box in COIN_BOXES:
        visitor.drag(*box)
    visitor.count()
    visitor.press("Fix dots")
    visitor.click(130, 90)
    compare(visitor)
    visitor.press("Share this comparison")
    expect(visitor.page.locator("#share-terms")).to_contain_text("for 30 days")
    visitor.press("Create a link")
    link = visitor.page.get_by_label("Link").input_value()

    guest = visit()
    guest.page.route("**/call/page_count", lambda route: route.abort())
    guest.page.goto(link)
    expect(guest.page.locator("#panels b:not(:empty)")).to_have_count(3)
    guest.page.keyboard.press("Escape")
    guest.await_photo()
    assert (guest.count(), guest.boxes()) == (25, visitor.boxes())
    guest.press("Fix dots")
    guest.click(20, 20)
    assert guest.count() == 26
    assert visit(link).count() == 25

    visitor.press("Delete")
    expect(visitor.page.get_by_label("Link")).to_have_count(0)
    expect(visit(link).page.locator("#alert")).to_contain_text("no longer exists")


def test_a_link_to_an_example_stores_nothing_and_works_in_a_frame(visit, with_coins, server):
    stored = list(server.folder.glob("shares/*"))
    with_coins.page.select_option("#k", "0")
    with_coins.press("CountingDINO")
    count = with_coins.count()
    with_coins.press("Share")
    link = with_coins.page.get_by_label("Link").input_value()
    host = visit().page
    host.goto(f"{server.url}/robots.txt")
    host.evaluate(
        "(src) => document.body.append(Object.assign(document.createElement('iframe'), { src }))",
        link,
    )
    expect(host.frame_locator("iframe").locator("#count")).to_have_text(f"{count:g}")
    assert list(server.folder.glob("shares/*")) == stored
