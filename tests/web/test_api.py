import json
import re
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import counting
from benchmarks.harness import ROOT
from tests.support import COIN_BOXES, INPUT_BOXES, INPUTS, blocks, rows_of, saved


@pytest.fixture(scope="module")
def client(server):
    return Client(server.url, verbose=False, analytics_enabled=False)


@pytest.mark.parametrize(
    "options",
    [
        {"boxes": COIN_BOXES},
        {"boxes": COIN_BOXES, "k": 0},
        {},
        {"find_examples": True},
        {
            "boxes": COIN_BOXES,
            "added": [[20, 20]],
            "removed": [[44, 125]],
            "moved": [[335, 44, 330, 40]],
        },
    ],
)
def test_count_gives_pythons_answer(client, counter, coins, options):
    answer = client.predict(image=handle_file(coins), api_name="/count", **options)
    assert answer | {"seconds": 0} == counter.count(coins, **options).to_dict() | {"seconds": 0}


def test_classes_negatives_regions_and_exports(client, two_colours, tmp_path):
    image, (red, yellow) = (
        handle_file(saved(two_colours, tmp_path / "pills.png")),
        map(two_colours.examples, (0, 1)),
    )
    assert client.predict(image=image, classes={"a": red, "b": yellow}, api_name="/count")[
        "counts"
    ] == {"a": 20, "b": 20}
    file = client.predict(
        image=image,
        format="counting",
        boxes=red,
        negatives=yellow,
        region=[[0, 0], [640, 480]],
        api_name="/export",
    )
    assert counting.open(file).results[0].counts == {"objects": 20}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"boxes": [[1, 2, 1, 9]]}, "flat"),
        ({"boxes": COIN_BOXES, "backbone": "evil/model"}, "Unknown backbone"),
        ({"image": None}, "uploaded file"),
    ],
)
def test_bad_input_names_the_cause(client, coins, options, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(**{"image": handle_file(coins)} | options, api_name="/count")


@pytest.mark.parametrize(
    ("language", "program"), [("python", [sys.executable, "-c"]), ("sh", ["sh", "-ec"])]
)
def test_the_documented_examples(server, language, program):
    (script,) = blocks(ROOT / "docs/http.md", language)
    output = subprocess.check_output(
        [*program, script.replace("http://127.0.0.1:7860", server.url)], cwd=ROOT, text=True
    )
    assert re.search(r'^24$|"count": ?24,', output, re.MULTILINE)


def test_exports_follow_their_own_options_after_a_count(client, coins):
    def total(**options):
        given = {"image": handle_file(coins), "boxes": COIN_BOXES, "format": "csv"}
        return rows_of(Path(client.predict(api_name="/export", **given, **options)))[0]["count"]

    first = client.predict(image=handle_file(coins), boxes=COIN_BOXES, api_name="/count")
    top = {"top": [[0, 0], [384, 90]]}
    assert [total(), total(regions=top), total(regions={"one": [335, 44, 30]})] == ["24", "6", "1"]
    assert client.predict(image=handle_file(coins), boxes=COIN_BOXES, api_name="/count") == first


def test_a_channel_is_chosen_by_name_or_number(client):
    image = handle_file(INPUTS / "channels.ome.tif")
    answers = (
        client.predict(image=image, boxes=INPUT_BOXES, channel=one, api_name="/count")
        for one in ("dapi", 2)
    )
    assert [answer["count"] for answer in answers] == [30, 30]


def status_of(url, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    try:
        return urllib.request.urlopen(
            urllib.request.Request(url, data, {"Content-Type": "application/json"} | headers)
        ).status
    except urllib.error.HTTPError as error:
        return error.code


def test_the_server_reads_no_path_and_fetches_no_url(server, coins):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as bait:
        threading.Thread(target=bait.serve_forever, daemon=True).start()
        uploads = next(server.folder.glob("counting-*"))
        for target in (
            f"http://127.0.0.1:{bait.server_port}/a.png",
            str(coins),
            f"{uploads}/../server.log",
        ):
            file = {"path": target, "meta": {"_type": "gradio.FileData"}}
            assert status_of(f"{server.url}/gradio_api/call/count", {"data": [file]}) == 400
            assert status_of(f"{server.url}/gradio_api/file={target}") == 403
            assert status_of(f"{server.url}/gradio_api/proxy={target}") == 403
            job = {"record": {"photos": [{"id": "a", "file": "a"}]}, "uploads": {"a": target}}
            assert status_of(f"{server.url}/counting/preview", {"job": job, "side": 9}) == 410
        bait.shutdown()
    assert not asked


@pytest.mark.parametrize("route", ["gradio_api/upload", "gradio_api/queue/join", "counting/share"])
def test_oversized_requests_are_refused_unread(server, route):
    assert status_of(f"{server.url}/{route}", {}, **{"Content-Length": "400000000"}) == 413


@pytest.mark.parametrize(
    "body",
    [
        [],
        {"photo": 1},
        {"link": "../x"},
        {"job": {}},
        {"job": {"record": {"photos": []}}},
    ],
    ids=str,
)
def test_malformed_page_requests_are_400(server, body):
    for action in ("inspect", "open_share", "table"):
        assert status_of(f"{server.url}/counting/{action}", body) == 400
