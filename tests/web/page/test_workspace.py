import shutil
import zipfile

from PIL import Image
from playwright.sync_api import expect

import counting
from tests.support import rows_of, trays


def counts(visitor):
    return expect(visitor.page.locator("#cards b"))


def test_one_photo_meets_nothing_of_the_workspace(with_coins):
    expect(
        with_coins.page.locator("#strip, #photo-section, #reading, #next-photo").filter(
            visible=True
        )
    ).to_have_count(0)


def test_one_button_leads_through_a_job_to_its_totals(with_trays):
    page = with_trays.page
    page.dblclick("#next-photo")
    expect(page.locator("#job-checked")).to_have_text("1 checked")
    expect(page.locator("#photo-name")).to_have_text("tray 1.png")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("g")
    expect(page.locator("#photo-name")).to_have_text("tray 1.png")
    with_trays.press("Checked, finish")
    expect(page.locator("#table tbody td:nth-child(4)")).to_have_text(["Checked"] * 3)
    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    expect(page.locator("#job-checked")).to_have_text("2 checked")


def test_a_job_is_corrected_sorted_exported_and_saved(with_trays, visit, tmp_path):
    visitor, page = with_trays, with_trays.page
    (tmp_path / "=broken.jpg").write_text("no")
    page.set_input_files("#add-files", tmp_path / "=broken.jpg")
    expect(page.locator("#cards .state").last).to_have_text("Failed")
    page.keyboard.press("ArrowRight")
    visitor.await_photo()
    visitor.press("Fix dots")
    visitor.click(10, 10)
    page.keyboard.press("c")
    expect(page.locator("#cards .state").nth(1)).to_have_text("Checked")

    visitor.press("CountFormer")
    expect(page.locator("#notes")).to_contain_text("keep this photo's own count, 13")
    visitor.press("Table")
    for _ in range(2):
        page.locator("#table th button", has_text="Count").click()
    expect(page.locator("#table td:nth-child(2)")).to_have_text(["15", "13", "9", "–", "37"])  # noqa: RUF001
    rows = rows_of(visitor.download("#table-dialog [data-saves-table]", tmp_path))
    assert [(row["image"], row["count"]) for row in rows[1::2]] == [
        ("tray 1.png", "13"),
        ("'=broken.jpg", ""),
    ]
    assert "not a picture" in rows[3]["error"]
    page.keyboard.press("Escape")
    visitor.press("Export")
    page.check("#export-one")
    assert rows_of(visitor.download("[data-export=csv]", tmp_path))[0]["count"] == "13"
    page.check("#export-all")
    with zipfile.ZipFile(visitor.download("[data-export=jpg]", tmp_path)) as archive:
        assert [Image.open(archive.open(name)).size for name in archive.namelist()] == [
            (360, 300)
        ] * 3
    project = visitor.download("[data-export=counting]", tmp_path)
    assert [result.count for result in counting.open(project).results] == [9, 13, 15]
    other = visit()
    other.upload(project)
    counts(other).to_contain_text(["9", "13", "15"])


def test_a_region_is_the_jobs_unless_a_photo_has_its_own(with_trays):
    visitor = with_trays
    visitor.page.keyboard.press("ArrowRight")
    visitor.page.check("#own-settings")
    visitor.page.locator("#cards button").first.click()
    visitor.await_photo()
    visitor.press("Region")
    visitor.drag(0, 0, 181.5, 300)
    left = [str((scene.points[:, 0] < 181.5).sum()) for scene in visitor.scenes]
    counts(visitor).to_have_text([left[0], "12", left[2]])


def test_a_photo_gets_its_own_boxes_or_is_removed(with_trays):
    visitor, page = with_trays, with_trays.page
    visitor.press("Remove this photo")
    expect(page.locator("#cards .state").first).to_have_text("Examples only")
    expect(page.locator("#job-total")).to_have_text("27")
    page.locator("#cards button").last.click()
    visitor.drag(*visitor.scenes[2].examples()[0])
    expect(page.locator("#cards .state").last).to_have_text("Has boxes")
    visitor.press("Remove this photo")
    expect(page.locator("#job-total")).to_have_text("12")
    visitor.press("Undo")
    expect(page.locator("#job-total")).to_have_text("27")


def test_one_photo_of_a_job_takes_its_examples_along(with_trays, visit, tmp_path):
    with_trays.page.keyboard.press("ArrowRight")
    other = visit()
    with_trays.press("Export")
    with_trays.page.check("#export-one")
    other.upload(with_trays.download("[data-export=counting]", tmp_path))
    other.press("Not these")
    other.drag(2, 2, 30, 30)
    expect(other.page.locator("#notes")).to_contain_text("boxes on tray 0.png")
    assert other.count() == 12


def test_a_folder_that_is_moved_mid_batch_is_still_counted(visitor, tmp_path):
    _, scenes = trays(tmp_path / "orchard")
    (tmp_path / "orchard/notes.txt").write_text("not a photo")
    visitor.page.set_input_files("#photo-folder", tmp_path / "orchard")
    visitor.await_photo()
    shutil.move(tmp_path / "orchard", tmp_path / "moved")
    visitor.drag(*scenes[0].examples()[0])
    counts(visitor).to_have_text(["9", "12", "15"])


def test_a_whole_job_is_shared(with_trays, visit):
    with_trays.press("Share")
    with_trays.press("Link to all 3 photos")
    expect(with_trays.page.locator("#links p")).to_contain_text("count 36 · made")
    counts(visit(with_trays.page.get_by_label("Link").input_value())).to_have_text(
        ["9", "12", "15"]
    )
