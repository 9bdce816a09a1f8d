import zipfile

from PIL import Image
from playwright.sync_api import expect

from benchmarks import pictures
from tests.conftest import COIN_BOXES, saved
from tests.test_exports import rows_of


def compare(visitor):
    visitor.press("Compare")
    visitor.page.click("#compare-run")
    visitor.page.fill("#true-count", "24")
    expect(visitor.page.locator("#panels b")).to_have_count(3)


def test_compare_shows_errors_zooms_together_and_downloads(with_coins, tmp_path):
    page = with_coins.page
    compare(with_coins)
    expect(page.locator("#panels figcaption")).to_contain_text(
        ["error 0,", "error +3.", "error +2."]
    )
    overlay = page.locator("#panels .overlay").last
    after = overlay.get_attribute("href")
    with_coins.press("Before threshold")
    expect(overlay).not_to_have_attribute("href", after)
    whole = page.locator("#panels svg").last.get_attribute("viewBox")
    page.locator("#panels .viewport").first.hover()
    page.mouse.wheel(0, -400)
    expect(page.locator("#panels svg").last).not_to_have_attribute("viewBox", whole)
    assert Image.open(with_coins.download("#compare-save", tmp_path)).width > 1500


def test_a_batch_counts_corrects_exports_and_survives_a_reload(visitor, tmp_path):
    page, scenes = (
        visitor.page,
        [pictures.scatter((360, 300), many, 44, random_seed=many) for many in (9, 12, 15)],
    )
    paths = [saved(scene, tmp_path / f"=tray {number}.png") for number, scene in enumerate(scenes)]
    (tmp_path / "broken.jpg").write_text("no")
    visitor.upload(paths[0])
    visitor.drag(*scenes[0].examples()[0])
    visitor.press("Many photos")
    page.set_input_files("#batch-files", [*paths, tmp_path / "broken.jpg"])
    counts = page.locator("#batch-table td:nth-child(3)")
    expect(counts).to_contain_text(["9", "12", "15", "not a picture"])

    visitor.press("Open =tray 1.png")
    visitor.await_photo()
    visitor.press("Fix dots")
    visitor.click(*scenes[1].points[0])
    assert visitor.count() == 11
    page.wait_for_timeout(300)
    page.reload()
    visitor.press("Many photos")
    expect(counts).to_contain_text(["9", "11", "15"])
    expect(page.locator("#batch-table img[src]")).to_have_count(3)
    rows = rows_of(visitor.download("#batch-csv", tmp_path).read_bytes())
    assert [(row["image"], row["count"]) for row in rows[:2]] == [
        ("'=tray 0.png", "9"),
        ("'=tray 1.png", "11"),
    ]
    with zipfile.ZipFile(visitor.download("#batch-zip", tmp_path)) as archive:
        assert [Image.open(archive.open(name)).size for name in archive.namelist()] == [
            (360, 300)
        ] * 3


def test_a_link_opens_the_same_work_without_counting_until_it_is_deleted(visit, visitor, coins):
    visitor.upload(coins)
    for box in COIN_BOXES:
        visitor.drag(*box)
    visitor.count()
    visitor.press("Fix dots")
    visitor.click(130, 90)
    compare(visitor)
    visitor.page.keyboard.press("Escape")
    visitor.press("Share")
    expect(visitor.page.locator("#share-terms")).to_contain_text("for 30 days")
    visitor.press("Create a link")
    link = visitor.page.get_by_label("Link").input_value()

    guest = visit()
    guest.page.route("**/queue/join*", lambda route: route.abort())
    guest.page.goto(link)
    expect(guest.page.locator("#panels b")).to_have_count(3)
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
