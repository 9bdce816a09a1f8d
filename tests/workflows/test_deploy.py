import base64
import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
import yaml
from packaging.requirements import Requirement

from benchmarks.harness import ROOT
from tests.support import standing_in


class StandInHub(BaseHTTPRequestHandler):
    """Answers as the Hub's API does, and records what it is sent in `server.received`."""

    def answer(self):
        hub, path = self.server, self.path.split("?")[0]
        body = hub.received[path] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply, headers = 200, {}, {}
        if hub.refuses:
            status, reply = hub.refuses, {"error": "This token is read-only"}
        elif path == "/api/spaces/me/count" and hub.files is None:
            status, headers = 404, {"X-Error-Code": "RepoNotFound"}
        elif path == "/api/spaces/me/count":
            reply = {"id": "me/count"}
        elif path == "/api/repos/create":
            reply = {"url": f"{hub.url}/spaces/me/count"}
        elif path.startswith("/api/buckets/"):
            reply = {
                "url": f"{hub.url}/buckets/me/links",
                "id": "me/links",
                "private": True,
                "createdAt": "2027-01-01T00:00:00.000Z",
                "size": 0,
                "totalFiles": 0,
            }
        elif "/tree/" in path:
            reply = [
                {"type": "file", "path": name, "size": 1, "oid": "0"} for name in hub.files or ()
            ]
        elif "/preupload/" in path:
            reply = {
                "files": [
                    {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for file in json.loads(body)["files"]
                ]
            }
        elif "/commit/" in path:
            reply = {"commitUrl": f"{hub.url}/spaces/me/count/commit/0", "commitOid": "0"}
        elif path.endswith(("/runtime", "/hardware")):
            reply = hub.earlier.pop(0) if hub.earlier and path.endswith("/runtime") else hub.runtime
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (
            headers | {"Content-Type": "application/json", "Content-Length": len(content)}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = answer


@pytest.fixture
def hub(tmp_path):
    with standing_in(StandInHub) as hub:
        hub.received, hub.refuses, hub.files = {}, 0, None
        hub.earlier, hub.runtime = (
            [],
            {"stage": "RUNNING", "sha": "0"},
        )  # the states that it reports in turn

        def deploy(*options, token="hf_test"):
            settings = {
                "HF_ENDPOINT": hub.url,
                "HF_TOKEN": token,
                "HF_HOME": str(tmp_path),
                "HF_HUB_DISABLE_XET": "1",
            }
            arguments = [sys.executable, "-m", "counting", "deploy", "me/count", *options]
            return subprocess.run(
                arguments, env=os.environ | settings, capture_output=True, text=True
            )

        hub.deploy = deploy
        yield hub


def test_deploying_uploads_the_app_on_zerogpu_and_prints_the_link(hub):
    done = hub.deploy()
    assert (done.returncode, done.stdout) == (0, f"{hub.url}/spaces/me/count\n"), done.stderr
    assert json.loads(hub.received["/api/repos/create"])["hardware"] == "zero-a10g"
    lines = map(json.loads, hub.received["/api/spaces/me/count/commit/main"].splitlines())
    files = {
        line["value"]["path"]: line["value"]["content"] for line in lines if line["key"] == "file"
    }
    assert base64.b64decode(files["README.md"]) == (ROOT / "Space.md").read_bytes()
    assert {
        "app.py",
        "requirements.txt",
        "counting/methods/refined/weights.safetensors",
    } < files.keys()
    assert not [name for name in files if re.search("tests|training|pycache|pyproject", name)]


def test_options_reach_a_space_that_exists(hub):
    hub.files = ["counting/web/app.py", "counting/old.py"]
    theirs = {"type": "model", "source": "me/model", "mountPath": "/models"}
    hub.earlier = [{"stage": "RUNTIME_ERROR", "sha": "old", "volumes": [theirs]}] * 3
    done = hub.deploy("--hardware=zero-a10g", "--private", "--bucket=me/links")
    assert done.returncode == 0, done.stderr
    for route, sent in [
        ("hardware", b"zero-a10g"),
        ("settings", b"private"),
        ("volumes", b"me/links"),
        ("volumes", b"me/model"),
        ("variables", b"COUNTING_DATA_DIR"),
        ("commit/main", b"counting/old.py"),
    ]:
        assert sent in hub.received[f"/api/spaces/me/count/{route}"]


def test_another_app_is_not_overwritten(hub):
    hub.files = ["app.py"]
    assert "another app" in hub.deploy().stderr
    assert "/api/repos/create" not in hub.received


def test_a_missing_token_a_refusal_and_a_failed_build_are_explained(hub):
    assert "hf auth login" in hub.deploy(token="").stderr
    assert not hub.received
    hub.runtime = {"stage": "BUILD_ERROR", "errorMessage": "No matching distribution"}
    assert "BUILD_ERROR: No matching distribution" in hub.deploy().stderr
    hub.refuses = 402
    assert "on ZeroGPU" in hub.deploy().stderr
    hub.refuses = 403
    refused = hub.deploy()
    assert refused.returncode == 1
    assert "403: This token is read-only" in refused.stderr


def test_the_card_agrees_with_the_requirements():
    card = yaml.safe_load((ROOT / "Space.md").read_text().split("---")[1])
    gradio = next(
        Requirement(line)
        for line in (ROOT / "requirements.txt").read_text().split()
        if line.startswith("gradio")
    )
    assert card["sdk_version"] in gradio.specifier
    assert len(card["short_description"]) <= 60
    assert (ROOT / card["app_file"]).is_file()
