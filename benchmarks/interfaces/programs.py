"""The interfaces that programs use: Python, the command and HTTP."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from gradio_client import Client, handle_file

from benchmarks.interfaces.case import BATCH, EXPORTS, Case
from benchmarks.memory import watching
from counting import Counter, Exemplars
from counting.io.images import load_photo
from counting.workflows.compare import combinations, compare

COMPARED = combinations(["refined", "countingdino"], ["dinov2-small-reg"], [0])


def in_python(case: Case, counter: Counter) -> None:
    """It leaves the projects that the command's times need."""
    timed = case.timer("Python")
    for row, (path, options) in case.first_counts().items():
        result = timed(row, counter.count, path, **options)
        case.note(row, "Model", result.seconds * 1000)
    print(f"{result.count} of {len(case.picture.points)} objects found")
    again = timed("Recount", counter.count, result.photo, case.boxes[::-1])
    case.note("Recount", "Model", again.seconds * 1000)
    timed("Correction", result.corrected, removed=[case.wrong])
    result.save(case.folder / "plain.counting")
    timed("Outlines", lambda: result.outlines)
    for ending in EXPORTS:
        timed(f"Export {ending}", result.save, case.folder / f"export.{ending}")
    if case.whole:
        timed("Comparison", list, compare(counter, load_photo(case.unseen()), case.boxes, COMPARED))
        paths, examples = [case.unseen() for _ in range(BATCH)], Exemplars(path, case.boxes)
        timed(f"Batch of {BATCH}", list, (counter.count(one, exemplars=examples) for one in paths))
        labelled = [(case.unseen(), case.boxes, case.picture.points) for _ in range(2)]
        timed("Count and learn from two", Exemplars.learn, labelled, counter)


def by_command(case: Case) -> None:
    timed, peaks = case.timer("Command"), []

    def run(*arguments: Any) -> None:
        command = [sys.executable, "-m", "counting", *arguments]
        with (
            subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process,
            watching(process.pid) as samples,
        ):
            assert process.wait() == 0, command
        peaks.append(max(samples))

    def into(ending: str) -> tuple[str, Path]:
        return "--save", case.folder / f"saved.{ending}"

    boxes = [f"--box={','.join(map(str, box))}" for box in case.boxes]
    for row, (path, options) in case.first_counts().items():
        timed(row, run, "count", path, *boxes * ("boxes" in options), *["-k1"] * ("k" in options))
    plain = case.folder / "plain.counting"
    timed("Correction", run, "count", plain, "--remove={},{}".format(*case.wrong))
    timed("Outlines", run, "count", plain, *into("csv"))
    for ending in EXPORTS:
        timed(f"Export {ending}", run, "count", case.folder / "export.counting", *into(ending))
    if case.whole:
        choices = "--method=refined", "--method=countingdino", "-k0", *into("png")
        timed("Comparison", run, "compare", case.unseen(), *boxes, *choices)
        paths = [case.unseen() for _ in range(BATCH)]
        timed(f"Batch of {BATCH}", run, "count", *paths, *boxes)
    case.note("Peak memory, MB", "Command", max(peaks))


def over_http(case: Case, client: Client) -> None:
    timed = case.timer("HTTP")

    def ask(row: str, endpoint: str, **options: Any) -> None:
        timed(row, client.predict, image=handle_file(path), api_name=endpoint, **options)

    for row, (path, options) in case.first_counts().items():  # noqa: B007
        ask(row, "/count", **options)
    ask("Recount", "/count", boxes=case.boxes[::-1])
    ask("Correction", "/count", boxes=case.boxes, removed=[case.wrong])
    ask("Outlines", "/export", boxes=case.boxes, format="csv")
    for ending in EXPORTS:
        ask(f"Export {ending}", "/export", boxes=case.boxes, format=ending)
