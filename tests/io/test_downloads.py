import hashlib
import io
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
import torch
from safetensors.torch import save

from counting.backbones import openvino_graph
from counting.core.backbones import DEFAULT_BACKBONE
from tests.support import standing_in

FETCH = "from counting.io.downloads import fetch_backbone; print(fetch_backbone('clip-base').read_bytes().hex())"


class StandInHub(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path.rsplit("/", 1)[1])
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header(
            *("ETag", hashlib.sha256(content).hexdigest())
            if content
            else ("X-Error-Code", "EntryNotFound")
        )
        self.send_header("Content-Length", len(content or b""))
        self.end_headers()
        self.wfile.write(content if content and self.command == "GET" else b"")

    do_HEAD = do_GET


def pickled():
    torch.save({"a": torch.ones(90)}, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("pytorch_model.bin", pickled()), ("model.safetensors", save({"a": torch.ones(90)}))],
    ids=["bin", "safetensors"],
)
def test_either_kind_of_weights_is_fetched_and_again_if_cut_short(tmp_path, name, content):
    with standing_in(StandInHub) as hub:
        hub.files = {name: content}
        settings = {
            "HF_ENDPOINT": hub.url,
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_DISABLE_XET": "1",
        }
        for _ in range(2):
            assert (
                subprocess.check_output(
                    [sys.executable, "-c", FETCH], env=os.environ | settings, text=True
                ).strip()
                == content.hex()
            )
            next(tmp_path.glob("*/blobs/*")).write_bytes(content[:200])


def test_a_cut_graph_is_made_again_and_a_whole_one_needs_no_lock(
    coin_result, tmp_path, monkeypatch
):
    usual = openvino_graph.cached_assets_path
    monkeypatch.setattr(
        openvino_graph,
        "cached_assets_path",
        lambda *parts: shutil.copytree(usual(*parts), tmp_path, dirs_exist_ok=True),
    )
    with monkeypatch.context() as read_only:
        read_only.delattr(openvino_graph, "FileLock")
        openvino_graph.open_graph(DEFAULT_BACKBONE, True)
    monkeypatch.setattr(openvino_graph, "cached_assets_path", lambda *parts: tmp_path)
    size = (tmp_path / "graph.bin").stat().st_size
    os.truncate(tmp_path / "graph.bin", 1000)
    openvino_graph.open_graph(DEFAULT_BACKBONE, True)
    assert (tmp_path / "graph.bin").stat().st_size == size
