"""The main path in Debian's Firefox ESR, which Playwright cannot drive."""

import shutil
import socket

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from tests.support import COIN_BOXES

FIREFOX = shutil.which("firefox-esr")
ON_SCREEN = """
const point = new DOMPoint(...arguments).matrixTransform(document.querySelector("#views .photo").getScreenCTM());
return [Math.round(point.x), Math.round(point.y)];
"""


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = str(tmp_path / "firefox.log")
    browser = Marionette(bin=FIREFOX, port=port, headless=True, gecko_log=log)
    browser.start_session()
    browser.set_window_rect(width=1360, height=900)
    browser.timeout.implicit = 30
    yield browser
    browser.cleanup()


@pytest.mark.skipif(not FIREFOX, reason="firefox-esr is not installed")
def test_a_photo_is_counted_corrected_measured_shared_and_kept(firefox, server, coins):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def await_text(selector, start):
        Wait(firefox, 30).until(lambda _: find(selector).text.startswith(start))

    def drag(*corners):
        start, end = (firefox.execute_script(ON_SCREEN, one) for one in (corners[:2], corners[2:]))
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start).pointer_down().pointer_move(*end, 50).pointer_up().perform()

    firefox.navigate(server.url)
    chooser = find("#counting:not([hidden]) #photo-file")
    firefox.execute_script("arguments[0].hidden = false", [chooser])
    chooser.send_keys(str(coins))
    await_text("#summary", "Draw")
    drag(*COIN_BOXES[1])
    await_text("#count", "24")
    find("[data-tool=dot]").click()
    drag(130, 90, 130, 90)
    await_text("#count", "25")
    find("#show-measure").click()
    await_text("#sizes", "Mean")
    find("#show-share").click()
    find("#create-link").click()
    link = find("#links input").get_property("value")
    firefox.refresh()
    await_text("#count", "25")
    firefox.navigate(link)
    await_text("#count", "25")
