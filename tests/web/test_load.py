"""Input inside the stated limits must not take the server down, or leave anything behind."""

import gc
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks import pictures
from benchmarks.harness import serving
from counting import Counter, InputError
from counting.core.options import parse_options
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.io.images import decode_photo
from counting.io.project import load_json
from counting.web.scheduler import CancelledError, Scheduler, Task
from counting.web.uploads import MAX_JSON_VALUES
from counting.web.visitors import visitor_of
from counting.web.zerogpu import seconds_needed

THREE_AT_ONCE = """
import resource, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from counting.core.photo import Reading
from counting.web.uploads import Uploads
resource.setrlimit(resource.RLIMIT_DATA, (4_200_000_000,) * 2)
uploads = Uploads(Path(sys.argv[1]))
print(*ThreadPoolExecutor().map(lambda path: uploads.photo(str(path), Reading()).size[0], uploads.folder.glob("*.png")))
"""


def test_three_huge_transparent_pictures_are_decoded_under_a_memory_cap(tmp_path):
    image = Image.new("RGBA", (12_000, 12_000), (200, 30, 30, 128))
    image.putpixel((0, 0), (0, 0, 0, 255))
    image.save(tmp_path / "0.png", compress_level=1)
    for number in (1, 2):
        (tmp_path / f"{number}.png").hardlink_to(tmp_path / "0.png")
    assert (
        subprocess.check_output([sys.executable, "-c", THREE_AT_ONCE, tmp_path], text=True).split()
        == ["12000"] * 3
    )


def test_a_record_of_millions_of_dots_is_refused_unparsed(monkeypatch):
    monkeypatch.delattr(json, "loads")
    with pytest.raises(InputError, match="limit of 6,000,000 values"):
        load_json(b"[" + b"[0,0,1,0]," * 2_000_000 + b"0]", "x", MAX_JSON_VALUES)


def test_a_tiff_of_too_many_pages_is_refused():
    file = io.BytesIO()
    tifffile.imwrite(
        file, np.zeros((40_000, 2, 2), np.uint8), photometric="minisblack", metadata=None
    )
    with pytest.raises(InputError, match="40,000 pages"):
        decode_photo(file.getvalue(), "x.tif")


@pytest.mark.parametrize("cached", [False, True])
def test_a_cancelled_count_stops_and_is_freed_without_the_collector(cached, monkeypatch):
    picture, counter, contexts, run = (
        pictures.scatter((900, 700), 200, 26),
        Counter(),
        [],
        ModelContext.run,
    )
    if cached:
        counter.count(picture.pixels, picture.examples()[::-1])
    monkeypatch.setattr(
        ModelContext,
        "run",
        lambda self, *more: contexts.append(weakref.ref(self)) or run(self, *more),
    )
    task = Task()

    def work(progress):
        def cancel_midway(stage, done, total):
            task.cancelled = done > 2
            progress(stage, done, total)

        return counter.count(picture.pixels, picture.examples(), progress=cancel_midway)

    gc.disable()
    try:
        list(Scheduler().follow(task, work, slow=False))
        assert (type(task.answer.exception()), contexts[0]()) == (CancelledError, None)
    finally:
        gc.enable()


def eventually(test):
    return any(test() or time.sleep(0.1) for _ in range(100))


def test_a_broken_upload_lies_where_it_is_swept_and_a_killed_server_leaves_nothing(tmp_path):
    (abandoned := tmp_path / "counting-old").mkdir()
    (abandoned / ".in-use").touch()
    with serving(tmp_path) as server:
        assert not abandoned.exists()
        part = (
            b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.png"\r\n\r\n'
            + b"SECRET" * 300_000
        )
        head = b"POST /gradio_api/upload HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000\r\n\r\n"

        def partials():
            return [path for path in tmp_path.rglob("tmp*") if path.is_file()]

        with socket.create_connection(("127.0.0.1", int(server.url.rsplit(":")[-1]))) as connection:
            connection.sendall(head + part)
            assert eventually(partials)
            assert partials()[0].parent.name.startswith("counting-")
        os.kill(server.pid, signal.SIGKILL)
        assert eventually(lambda: not list(tmp_path.glob("counting-*")))


@pytest.mark.parametrize(
    ("peer", "forwarded", "on_a_space", "visitor"),
    [
        ("127.0.0.1", "", False, None),
        ("192.168.1.7", "8.8.8.8", False, "192.168.1.7"),
        ("10.0.0.2", "1.1.1.1, 8.8.8.8, 10.0.0.9", True, "8.8.8.8"),
        ("2001:4860::1:2", "", False, "2001:4860::/64"),
    ],
)
def test_who_a_visitor_is(monkeypatch, peer, forwarded, on_a_space, visitor):
    if on_a_space:
        monkeypatch.setenv("SPACE_ID", "a/b")
    assert (
        visitor_of(
            SimpleNamespace(
                client=SimpleNamespace(host=peer), headers={"x-forwarded-for": forwarded}
            )
        )
        == visitor
    )


def test_a_gpu_calls_declared_time_follows_its_windows():
    photo = Photo(np.zeros((3000, 4000, 3), np.uint8))
    small, large = (
        seconds_needed(None, [(photo, parse_options(boxes=[(0, 0, side, side)]))])
        for side in (6, 300)
    )
    assert (small > 35, large < 8) == (True, True)
