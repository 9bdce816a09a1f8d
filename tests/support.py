"""What several test modules share."""

import csv
import io
import json
import re
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks import pictures

TESTS = Path(__file__).parent
INPUTS, VERSION_1 = TESTS / "data/inputs", TESTS / "data/version-1"
INPUT_BOXES = [(30, 30, 50, 50), (118, 118, 138, 138)]
COIN_BOXES = [[305, 16, 365, 72], [21, 105, 67, 146], [18, 233, 75, 289]]
COIN_ARGUMENTS = [f"--box={','.join(map(str, box))}" for box in COIN_BOXES]
DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation photos are absent")
PILLS = pictures.pill((0.85, 0.2, 0.2)), pictures.pill((0.95, 0.85, 0.3))


def saved(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture.pixels).save(path)
    return path


def write_fsc147(folder, scenes):
    """A data set in FSC-147's layout, with every picture in every split."""
    annotations = {}
    for number, scene in enumerate(scenes):
        saved(scene, folder / "images_384_VarV2" / f"{number}.png")
        corners = np.array(scene.examples())[:, [[0, 1], [0, 3], [2, 3], [2, 1]]]
        points = scene.points[scene.kinds == 0]
        annotations[f"{number}.png"] = {
            "box_examples_coordinates": corners.tolist(),
            "points": points.tolist(),
        }
    (folder / "annotation_FSC147_384.json").write_text(json.dumps(annotations))
    splits = {split: list(annotations) for split in ("train", "val", "test")}
    (folder / "Train_Test_Val_FSC_147.json").write_text(json.dumps(splits))
    return folder


def rows_of(content):
    content = content.read_bytes() if isinstance(content, Path) else content
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def blocks(page, language):
    """A page's examples."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def as_argument(numbers):
    return ",".join(map(str, numbers))


def trays(folder, counts=(9, 12, 15), name="tray {}.png"):
    """Saved photos of so many seeds, with their pictures."""
    scenes = [pictures.scatter((360, 300), many, 44, random_seed=many) for many in counts]
    return [saved(scene, folder / name.format(n)) for n, scene in enumerate(scenes)], scenes


@contextmanager
def standing_in(handler):
    """A local server, with its address as `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
