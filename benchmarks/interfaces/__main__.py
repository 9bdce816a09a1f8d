"""python -m benchmarks.interfaces [PHOTO...] takes names from PHOTOS, and prints a table for each."""

import os
import sys
import tempfile
from pathlib import Path

from gradio_client import Client, handle_file
from PIL import Image

from benchmarks import pictures
from benchmarks.harness import chromium, serving
from benchmarks.interfaces.case import Case
from benchmarks.interfaces.page import on_the_page
from benchmarks.interfaces.programs import by_command, in_python, over_http
from benchmarks.memory import watching
from counting import Counter

# Size, objects, and their side in pixels.
PHOTOS = {
    "0.3MP": ((640, 480), 10, 70),
    "12MP": ((4000, 3000), 100, 220),
    "48MP": ((8000, 6000), 5000, 72),
}

with (
    tempfile.TemporaryDirectory() as scratch,
    serving(Path(scratch)) as server,
    chromium() as browser,
):
    counter, client = Counter(), Client(server.url, verbose=False)
    Image.fromarray(pictures.scatter((400, 300), 5, 50).pixels).save(
        first := f"{scratch}/first.png"
    )
    for options in {"find_examples": True}, {"boxes": [(9, 9, 60, 60)], "k": 0}:  # to load it all
        counter.count(first, **options).exported("report.png")
        client.predict(image=handle_file(first), format="report.png", api_name="/export", **options)
    for name in sys.argv[1:] or PHOTOS:
        (folder := Path(scratch, name)).mkdir()
        case = Case(folder, pictures.scatter(*PHOTOS[name]), whole=PHOTOS[name][1] < 5000)
        with watching(os.getpid()) as in_this:
            in_python(case, counter)
        by_command(case)
        with watching(server.pid) as in_the_server:
            over_http(case, client)
            on_the_page(case, browser, server)
        case.note("Peak memory, MB", "Python", max(in_this))
        case.note("Peak memory, MB", "HTTP", max(in_the_server))
        case.print(name)
