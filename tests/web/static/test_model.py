import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from counting.web.page import page_config


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is absent")
def test_the_pages_model(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(page_config(1, True)))
    done = subprocess.run(
        ["node", "--test", Path(__file__).with_name("model.test.js")],
        env=os.environ | {"COUNTING_CONFIG": str(tmp_path / "config.json")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
