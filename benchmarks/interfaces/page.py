"""The page, in Chromium."""

from playwright.sync_api import Browser

from benchmarks.harness import Server, Visitor
from benchmarks.interfaces.case import BATCH, EXPORTS, Case

# Each resolves with the milliseconds from the mouse's release to the frame that shows its effect.
AWAIT_COUNT = """() => { window.shown = new Promise((done) => addEventListener("pointerup", () => {
  const [began, count] = [performance.now(), document.querySelector("#count")];
  const finish = () => requestAnimationFrame(() => done(performance.now() - began));
  new MutationObserver(() => /\\d/.test(count.textContent) && finish()).observe(count, { childList: true });
}, { once: true, capture: true })); }"""
AWAIT_LEARNING = """() => { window.shown = new Promise((done) => addEventListener("pointerup", () => {
  const began = performance.now();
  const finish = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
  new PerformanceObserver((list) => {
    if (list.getEntries().some((one) => one.name.endsWith("/learn"))) setTimeout(finish, 5);
  }).observe({ type: "resource" });
}, { once: true, capture: true })); }"""


def on_the_page(case: Case, browser: Browser, server: Server) -> None:
    page, timed = browser.new_page(viewport={"width": 1360, "height": 860}), case.timer("Page")
    page.set_default_timeout(60_000)
    visitor = Visitor(page, server.url)

    def stroke(row: str, box: list[float], awaiting: str = AWAIT_COUNT) -> None:
        page.evaluate(awaiting)
        visitor.drag(*box)
        case.note(row, "Page", page.evaluate("window.shown"))

    def first_box(row: str) -> None:
        if len(case.picture.points) >= 1000:  # the objects are too small to box without zooming
            page.mouse.move(*visitor.on_screen(*case.boxes[0][:2]))
            page.mouse.wheel(0, -1200)
            page.wait_for_timeout(500)
        stroke(row, case.boxes[0])

    def choose(method: str) -> None:
        visitor.press(method)
        visitor.count()

    def measure() -> None:
        visitor.press("Measure sizes")
        page.wait_for_selector("#sizes:has-text('Mean')")

    if case.whole:
        timed("Open a stack", visitor.upload, case.unseen("tif"))
        first_box("Stack")
    timed("Open the photo", visitor.upload, case.unseen())
    first_box("Refined")
    left, top, right, bottom = case.boxes[0]
    x, y = (left + right) / 2, (top + bottom) / 2
    stroke("Recount", [x, y, x + (right - left) / 6, y])
    visitor.press("Fit")
    timed("Outlines", measure)
    visitor.press("Export")
    for ending in EXPORTS:
        page.wait_for_timeout(250)  # Chromium drops downloads past ten a second
        timed(f"Export {ending}", visitor.download, f"[data-export='{ending}']", case.folder)
    page.keyboard.press("Escape")
    visitor.press("Hide sizes")
    if case.whole:
        timed("CountingDINO, k = 1", choose, "CountingDINO")
        timed("CountFormer", choose, "CountFormer")
        choose("Refined")
        visitor.press("Compare")
        page.get_by_label("dinov2-small", exact=True).uncheck()
        page.click("#compare-run")
        both = "document.querySelectorAll('#panels b:not(:empty)').length == 2"
        timed("Comparison", page.wait_for_function, both)
        page.keyboard.press("Escape")
    visitor.press("Fix dots")
    stroke("Correction", case.wrong * 2, AWAIT_LEARNING)
    if case.whole:
        page.set_input_files("#add-files", [case.unseen() for _ in range(BATCH)])
        done = f"#job-summary:text-is('in {BATCH + 1} photos')"
        timed(f"Batch of {BATCH}", page.wait_for_selector, done)
    page.close()
