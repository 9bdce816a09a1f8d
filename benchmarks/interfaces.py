"""Time every feature through every interface, on small and large photos, with peak memory.

python -m benchmarks.interfaces [PHOTO...] takes names from PHOTOS, and prints a table for each.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import Browser

from benchmarks import pictures
from benchmarks.harness import Server, Visitor, chromium, serving
from benchmarks.memory import watching
from counting import Counter, Exemplars
from counting.io.images import load_photo
from counting.workflows.compare import combinations, compare

# Size, objects, and their side in pixels.
PHOTOS = {
    "0.3MP": ((640, 480), 10, 70),
    "12MP": ((4000, 3000), 100, 220),
    "48MP": ((8000, 6000), 1000, 150),
    "48MP-5000": ((8000, 6000), 5000, 72),
}
BATCH = 4
COMPARED = combinations(["refined", "countingdino"], ["dinov2-small-reg"], [0])
# Resolves with the milliseconds from the mouse's release to the frame that shows a new count.
AWAIT_PAINT = """() => { window.painted = new Promise((done) => addEventListener("pointerup", () => {
  const [began, count] = [performance.now(), document.querySelector("#count")];
  const finish = () => requestAnimationFrame(() => done(performance.now() - began));
  new MutationObserver(() => /\\d/.test(count.textContent) && finish()).observe(count, { childList: true });
}, { once: true, capture: true })); }"""


@dataclass
class Case:
    folder: Path
    picture: pictures.Picture
    whole: bool  # False: only the refined count and its export, for a slow photo
    table: dict[str, dict[str, float]] = field(default_factory=dict)
    copies: int = 0

    def __post_init__(self) -> None:
        Image.fromarray(self.picture.pixels).save(self.folder / "original.jpg", quality=90)
        self.boxes = self.picture.examples()

    def unseen(self, folder: str = ".") -> Path:
        """A copy that no cache knows."""
        self.copies += 1
        path = self.folder / folder / f"{self.copies}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((self.folder / "original.jpg").read_bytes() + os.urandom(8))
        return path

    def note(self, row: str, column: str, value: float) -> None:
        self.table.setdefault(row, {})[column] = value

    def time(
        self, row: str, column: str, work: Callable[..., Any], *given: Any, **named: Any
    ) -> Any:
        began = time.perf_counter()
        outcome = work(*given, **named)
        self.note(row, column, (time.perf_counter() - began) * 1000)
        return outcome

    def methods(self) -> dict[str, dict[str, Any]]:
        others = {"CountingDINO, k = 1": {"boxes": self.boxes, "k": 1}, "CountFormer": {}}
        return (others if self.whole else {}) | {"refined": {"boxes": self.boxes}}


def in_python(case: Case, counter: Counter) -> None:
    for name, options in case.methods().items():
        path = case.unseen()
        result = case.time(name, "Python", counter.count, path, **options)
        case.note(name, "model", result.seconds * 1000)
    print(f"{result.count} of {len(case.picture.points)} objects found")
    case.time("export", "Python", result.save, case.folder / "marked.jpg")
    if case.whole:
        again = case.time("recount", "Python", counter.count, result.photo, case.boxes[::-1])
        case.note("recount", "model", again.seconds * 1000)
        case.time(
            "comparison",
            "Python",
            list,
            compare(counter, load_photo(case.unseen()), case.boxes, COMPARED),
        )
        paths, exemplars = [case.unseen() for _ in range(BATCH)], Exemplars(path, case.boxes)
        case.time(
            f"batch of {BATCH}",
            "Python",
            list,
            (counter.count(one, exemplars=exemplars) for one in paths),
        )


def by_command(case: Case) -> None:
    peaks = []

    def run(*arguments: Any) -> None:
        with (
            subprocess.Popen(
                [sys.executable, "-m", "counting", *arguments],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as process,
            watching(process.pid) as samples,
        ):
            assert process.wait() == 0
        peaks.append(max(samples))

    boxes = [f"--box={','.join(map(str, box))}" for box in case.boxes]
    case.time("--help", "command", run, "--help")
    for name, options in case.methods().items():
        case.time(
            name,
            "command",
            run,
            "count",
            case.unseen(),
            *boxes * ("boxes" in options),
            *["-k1"] * ("k" in options),
        )
    if case.whole:
        case.time(
            "export",
            "command",
            run,
            "count",
            case.unseen(),
            *boxes,
            "--save",
            case.folder / "marked.jpg",
        )
        choices = (
            "--method=refined",
            "--method=countingdino",
            "-k0",
            "--save",
            case.folder / "grid.png",
        )
        case.time("comparison", "command", run, "compare", case.unseen(), *boxes, *choices)
        paths = [case.unseen("batch") for _ in range(BATCH)]
        case.time(
            f"batch of {BATCH}",
            "command",
            run,
            "count",
            *paths,
            *boxes,
            "--out",
            case.folder / "out",
        )
    case.note("peak memory, MB", "command", max(peaks))


def over_http(case: Case, client: Client) -> None:
    for name, options in case.methods().items():
        image = handle_file(case.unseen())
        case.time(name, "HTTP", client.predict, image=image, api_name="/count", **options)
    case.time(
        "recount", "HTTP", client.predict, image=image, boxes=case.boxes[::-1], api_name="/count"
    )
    case.time(
        "export",
        "HTTP",
        client.predict,
        image=image,
        format="jpg",
        boxes=case.boxes,
        api_name="/export",
    )


def on_the_page(case: Case, browser: Browser, server: Server) -> None:
    page = browser.new_page(viewport={"width": 1360, "height": 860})
    page.set_default_timeout(300_000)
    visitor = Visitor(page, server.url)
    case.time("open the photo", "page", visitor.upload, case.unseen())

    def draw(row: str, box: list[float]) -> None:
        page.evaluate(AWAIT_PAINT)
        visitor.drag(*box)
        case.note(row, "page", page.evaluate("window.painted"))

    def choose(method: str) -> None:
        visitor.press(method)
        visitor.count()

    if not case.whole:
        page.mouse.move(*visitor.on_screen(*case.boxes[0][:2]))
        page.mouse.wheel(0, -1200)
        page.wait_for_timeout(500)
    draw("refined", case.boxes[0])
    visitor.press("Fit")
    case.time("export", "page", visitor.export, "jpg", case.folder)
    if case.whole:
        left, top, right, bottom = case.boxes[0]
        middle = (left + right) / 2, (top + bottom) / 2
        draw("recount", [*middle, middle[0] + len(case.picture.pixels) / 40, middle[1]])
        case.time("CountingDINO, k = 1", "page", choose, "CountingDINO")
        case.time("CountFormer", "page", choose, "CountFormer")
        choose("Refined")
        visitor.press("Compare")
        page.get_by_label("dinov2-small", exact=True).uncheck()
        page.click("#compare-run")
        case.time(
            "comparison",
            "page",
            page.wait_for_function,
            "document.querySelectorAll('#panels b:not(:empty)').length == 2",
        )
        page.keyboard.press("Escape")
    visitor.press("Fix dots")
    draw("add or remove a dot", [*case.picture.points[5]] * 2)
    if case.whole:
        page.set_input_files("#add-files", [case.unseen() for _ in range(BATCH)])
        counted = "[...document.querySelectorAll('#cards b')].filter((one) => /\\d/.test(one.textContent))"
        case.time(
            f"batch of {BATCH}", "page", page.wait_for_function, f"{counted}.length > {BATCH}"
        )
    page.close()


def main(names: list[str]) -> None:
    counter, warm_up = Counter(), pictures.scatter((400, 300), 5, 50)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as server,
        chromium() as browser,
    ):
        client = Client(server.url, verbose=False)
        Image.fromarray(warm_up.pixels).save(first := Path(scratch, "first.png"))
        counter.count(first, find_examples=True)
        client.predict(image=handle_file(first), find_examples=True, api_name="/count")
        for name in names:
            (folder := Path(scratch, name)).mkdir()
            case = Case(folder, pictures.scatter(*PHOTOS[name]), whole=PHOTOS[name][1] < 5000)
            with watching(os.getpid()) as samples:
                in_python(case, counter)
            case.note("peak memory, MB", "Python", max(samples))
            by_command(case)
            with watching(server.pid) as samples:
                over_http(case, client)
                on_the_page(case, browser, server)
            case.note("peak memory, MB", "HTTP", max(samples))
            columns = "model", "Python", "command", "HTTP", "page"
            print(f"| {name}, ms | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
            for row, values in case.table.items():
                print(
                    f"| {row} |",
                    *(
                        f"{values[column]:,.0f} |" if column in values else "|"
                        for column in columns
                    ),
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or list(PHOTOS))
