import base64

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks import pictures
from benchmarks.harness import serving
from tests.support import COIN_BOXES, INPUT_BOXES, INPUTS, saved


def test_upload_draw_switch_and_see_both_overlays(visitor, coins, counter):
    page = visitor.page
    visitor.upload(coins)
    for box in COIN_BOXES:  # each is drawn while the one before is being counted
        visitor.drag(*box)
    assert np.allclose(visitor.boxes(), COIN_BOXES, atol=1)
    assert visitor.count() == 24

    page.select_option("#k", "0")
    expect(page.locator("[data-method=refined]")).to_have_attribute("aria-pressed", "true")
    visitor.press("Switch to CountingDINO to use these")
    page.select_option("#backbone", "dinov2-small")
    expected = counter.count(coins, visitor.boxes(), backbone="dinov2-small", k=0)
    assert visitor.count() == pytest.approx(expected.count, abs=0.051)
    visitor.press("Both")
    expect(page.locator("#views .overlay:visible")).to_have_count(2)
    expect(page.locator("#sums")).to_contain_text(
        f"{round(expected.raw_density.sum(), 1):g} before"
    )
    assert (
        len(
            set(
                page.locator("#views .overlay").evaluate_all(
                    "all => all.map((one) => one.href.baseVal)"
                )
            )
        )
        == 2
    )


@pytest.mark.parametrize(
    ("title", "truth"),
    [("Seeds", 212), ("Pills", 96), ("Logs", None), ("Cells", 260), ("Galaxies", None)],
)
def test_examples_load_with_their_boxes(visitor, title, truth):
    count = visitor.example(title)
    assert len(visitor.boxes()) >= 3
    assert count == pytest.approx(truth, rel=0.02) if truth else count > 10


def test_move_resize_delete_undo_and_redo(with_coins):
    visitor, page = with_coins, with_coins.page
    visitor.drag(44, 125, 102, 125)
    visitor.drag(75, 289, 80, 295)
    assert np.allclose(visitor.boxes()[1:], [[79, 105, 125, 146], [18, 233, 80, 295]], atol=1)
    visitor.click(335, 44)
    page.keyboard.press("Delete")
    assert len(visitor.boxes()) == 2
    for _ in range(3):
        page.keyboard.press("Control+z")
    assert np.allclose(visitor.boxes(), COIN_BOXES)
    visitor.press("Redo")
    assert visitor.boxes()[1][0] == pytest.approx(79, abs=1)
    assert visitor.count() == 24


def test_coordinates_on_a_48_megapixel_rotated_photo_at_any_zoom(visitor, tmp_path):
    upright = np.full((8000, 6000, 3), 230, np.uint8)
    upright[3000:3600, 4000:4600] = 200, 0, 0
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "phone.jpg", exif=exif)
    visitor.upload(tmp_path / "phone.jpg")
    page = visitor.page
    page.mouse.move(*visitor.on_screen(4300, 3300))
    page.mouse.wheel(0, -900)
    expect(page.locator("#views .detail").first).to_be_visible()
    page.screenshot(path=tmp_path / "zoomed.png")
    x, y = np.nonzero(
        (
            np.abs(
                np.asarray(Image.open(tmp_path / "zoomed.png").convert("RGB")).astype(int)
                - (200, 0, 0)
            )
            < 30
        )
        .all(2)
        .T
    )
    page.mouse.move(float(x.min()), float(y.min()))
    page.mouse.down()
    page.mouse.move(float(x.max() + 1), float(y.max() + 1), steps=3)
    page.mouse.up()
    assert np.allclose(visitor.boxes(), [[4000, 3000, 4600, 3600]], atol=5)
    assert visitor.count() == 1


def test_touch_draws_and_pinches_on_a_phone(visit, coins):
    visitor = visit(viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True)
    expect(visitor.page.get_by_text("Take a photo")).to_be_visible()
    visitor.upload(coins)
    session = visitor.page.context.new_cdp_session(visitor.page)

    def swipe(starts, ends):
        steps = [[visitor.on_screen(*place) for place in places] for places in (starts, ends, [])]
        for kind, fingers in zip(("touchStart", "touchMove", "touchEnd"), steps, strict=True):
            points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe([(21, 105)], [(67, 146)])
    assert visitor.count() == 24
    before = visitor.on_screen(0, 0)
    swipe([(170, 150), (210, 150)], [(130, 150), (250, 150)])
    assert visitor.on_screen(0, 0)[0] < before[0] - 200
    visitor.press("Fit")
    swipe([(200, 280)], [(215, 60)])  # to scroll
    assert len(visitor.boxes()) == 1
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_keyboard_alone_draws_a_box(visitor, coins):
    visitor.upload(coins)
    visitor.page.locator("#views .viewport").first.focus()
    for key in [
        "Enter",
        "Shift+ArrowUp",
        "ArrowLeft",
        "Enter",
        *["Shift+ArrowRight"] * 3,
        *["Shift+ArrowDown"] * 3,
        "Enter",
    ]:
        visitor.page.keyboard.press(key)
    ((left, top, right, bottom),) = visitor.boxes()
    assert right - left == pytest.approx(bottom - top, abs=0.3)
    assert right - left > 30


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', { dataTransfer })",
        "new ClipboardEvent('paste', { clipboardData: dataTransfer })",
    ],
)
def test_drop_and_paste(visitor, coins, event):
    visitor.page.evaluate(
        f"""(content) => {{
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], "монеты.PNG"));
          window.dispatchEvent({event});
        }}""",
        base64.b64encode(coins.read_bytes()).decode(),
    )
    visitor.await_photo()
    visitor.drag(*COIN_BOXES[1])
    assert visitor.count() == 24


def test_a_bad_file_keeps_the_work(with_coins, tmp_path):
    (tmp_path / "notes.jpg").write_text("shopping list")
    with_coins.page.set_input_files("#photo-file", tmp_path / "notes.jpg")
    expect(with_coins.page.locator("#alert")).to_contain_text("notes.jpg is not a picture")
    assert (with_coins.count(), len(with_coins.boxes())) == (24, 3)


def test_slow_work_shows_progress_can_be_cancelled_and_never_answers_late(visitor, tmp_path):
    page, picture = visitor.page, pictures.scatter((400, 300), 9, 50, random_seed=8)
    visitor.upload(saved(picture, tmp_path / "slow.png"))
    visitor.drag(*picture.examples()[0])
    page.select_option("#k", "3")
    visitor.press("CountingDINO")
    page.locator("#count-now:visible, #cancel:visible").wait_for()
    if page.is_visible("#count-now"):  # where k = 3 is slow enough to ask first
        visitor.press(page.inner_text("#count-now"))
    expect(page.locator("#summary")).to_contain_text("of 64")
    visitor.press("Cancel")
    expect(page.locator("#summary")).to_have_text("Cancelled.")
    visitor.press("Count again")
    visitor.press("Refined")
    assert visitor.count() == 9


@pytest.mark.parametrize("fault", ["full queue", "no connection"])
def test_counting_resumes_by_itself_without_a_reload_and_undo_survives(with_coins, fault):
    page = with_coins.page
    page.evaluate("window.untouched = true")
    for path in ("**/call/page_count", "**/counting/ping"):
        page.route(
            path,
            lambda route: route.abort() if fault == "no connection" else route.fulfill(status=503),
        )
    with_coins.drag(80, 106, 124, 146)
    expect(page.locator("#banner")).to_contain_text("Your work is kept")
    page.unroute_all()
    assert (with_coins.count(), len(with_coins.boxes())) == (24, 4)
    with_coins.press("Undo")
    assert (len(with_coins.boxes()), page.evaluate("window.untouched")) == (3, True)
    expect(page.locator("#banner, .toast-body").filter(visible=True)).to_have_count(0)


def test_a_restarted_server_is_sent_the_photo_again_and_the_preview_is_retried(
    visit, coins, tmp_path
):
    with serving(tmp_path) as first:
        visitor = visit(first.url)
        visitor.upload(coins)
        visitor.page.wait_for_timeout(300)
        visitor.page.route("**/counting/preview", lambda route: route.abort(), times=2)
        visitor.page.reload()
        visitor.await_photo()
        visitor.page.evaluate("window.untouched = true")
    visitor.drag(*COIN_BOXES[1])
    expect(visitor.page.locator("#summary")).to_have_text("Waiting for the server…")
    with serving(tmp_path, port=int(first.url.rsplit(":")[-1])):
        assert (visitor.count(), visitor.page.evaluate("window.untouched")) == (24, True)


def test_dots_appear_while_a_large_photo_is_counted(visitor, tmp_path):
    picture = pictures.scatter((2000, 1400), 900, 30, random_seed=4)
    visitor.upload(saved(picture, tmp_path / "large.png"))
    visitor.drag(*picture.examples()[0])
    visitor.page.wait_for_function(
        """() => {
          const canvas = document.querySelector("#views canvas");
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          return document.querySelector("#count").textContent === "…" && data.some(Boolean);
        }"""
    )
    assert visitor.count() == pytest.approx(900, rel=0.01)


def test_a_channel_a_slice_and_the_contrast_can_be_chosen(visitor):
    page = visitor.page
    visitor.upload(INPUTS / "channels.ome.tif")
    page.select_option("#channel", label="DAPI")
    expect(page.locator("#notes")).not_to_contain_text("together")
    for box in INPUT_BOXES:
        visitor.drag(*box)
    assert visitor.count() == 30
    dim = page.locator("#views").screenshot()
    page.fill("#contrast", "3")
    assert (visitor.count(), page.locator("#views").screenshot() != dim) == (30, True)

    visitor.upload(INPUTS / "zstack.tif")
    expect(page.locator("#notes")).to_contain_text("maximum projection")
    for box in INPUT_BOXES:
        visitor.drag(*box)
    assert visitor.count() == 30
    visitor.press("Count each of the 3 slices")
    expect(page.locator("#job-summary")).to_have_text("in 3 photos")
    expect(page.locator("#cards b").nth(1)).to_have_text("0")


def test_an_expired_upload_is_sent_again(with_coins, server):
    uploads = list(server.folder.glob("counting-*/*/coins.png"))
    assert uploads
    for path in uploads:
        path.unlink()
    with_coins.drag(80, 106, 124, 146)
    assert with_coins.count() == 24


def test_no_boxes_then_found_examples(visitor, coins):
    visitor.upload(coins)
    visitor.press("CountFormer")
    assert visitor.count() == pytest.approx(24, rel=0.15)
    expect(visitor.page.locator("#views .overlay").first).to_be_visible()
    visitor.press("Both")
    visitor.press("Find examples for me")
    expect(visitor.page.locator("[data-layer=dots]")).to_have_attribute("aria-pressed", "true")
    assert (visitor.count(), len(visitor.boxes())) == (24, 3)
