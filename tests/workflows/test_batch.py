import json
import os
import shutil

import pytest

from counting.engine.weight_files import locate_weights
from tests.support import INPUT_BOXES, INPUTS, VERSION_1, as_argument, rows_of, trays

BOXES = [f"--box={as_argument(box)}" for box in INPUT_BOXES]


def counts_in(out):
    return {row["image"]: row["count"] for row in rows_of(out / "counts.csv")}


@pytest.fixture
def run(command, tmp_path):
    """Count a folder of three trays, and give the names of those that were counted afresh."""
    paths, scenes = trays(tmp_path / "photos")
    boxes = [f"--box={as_argument(box)}" for box in scenes[0].examples()]

    def count(*more):
        output = command(
            "count", paths[0].parent, *boxes, "--json", "--out", tmp_path / "out", *more
        )[1]
        return [row["image"] for row in map(json.loads, output.splitlines()) if "points" in row]

    return count


def test_a_resumed_run_drops_deleted_photos_and_restores_deleted_exports(run, tmp_path):
    assert len(run()) == 3
    (tmp_path / "photos/tray 2.png").unlink()
    (tmp_path / "out/tray 1.png.jpg").unlink()
    assert run() == ["tray 1.png"]
    assert counts_in(tmp_path / "out") == {"tray 0.png": "9", "tray 1.png": "12"}
    assert (tmp_path / "out/tray 1.png.jpg").exists()


def test_changed_weights_are_counted_again(run, tmp_path):
    weights = shutil.copy(locate_weights(None, "refined"), tmp_path / "mine.safetensors")
    assert [len(run("--weights", weights)) for _ in range(2)] == [3, 0]
    shutil.copy(VERSION_1 / "refined.safetensors", weights)
    assert len(run("--weights", weights)) == 3


def test_a_version_1_journal_resumes_with_its_totals(command, tmp_path, monkeypatch):
    photos, out = shutil.copytree(VERSION_1 / "photos", tmp_path / "photos"), tmp_path / "out"
    out.mkdir()
    for line in (
        shutil.copy(VERSION_1 / "batch-journal.jsonl", out / "journal.jsonl")
        .read_text()
        .splitlines()[1:]
    ):
        name, row = json.loads(line)
        os.utime(photos / name, ns=(0, row["stamp"][1]))
        (out / f"{name}.counting").touch()
    monkeypatch.delattr("counting.engine.runtime.Runtime.run")
    for _ in range(2):
        arguments = "--examples", VERSION_1 / "examples.counting", "--format=counting", "--out", out
        assert command("count", photos, *arguments)[0] == 0
        assert counts_in(out) == {"6.jpg": "6", "9.jpg": "9"}


def test_controls_stay_dark_on_the_example_photos_scale(command, tmp_path):
    command(
        "count",
        INPUTS / "control",
        "--examples",
        INPUTS / "ref.tif",
        *BOXES,
        "--out",
        tmp_path / "out",
    )
    assert counts_in(tmp_path / "out") == {
        "noise.tif": "0",
        "patchy.tif": "0",
        "unstained.tif": "0",
    }


def test_a_crop_is_counted_at_its_own_scale(command, tmp_path):
    command("count", INPUTS / "crop", *BOXES, "--out", tmp_path / "out")
    assert counts_in(tmp_path / "out") == {"a_field.tif": "120", "b_crop.tif": "7"}


def test_every_picture_file_gets_a_row_with_its_notes(command, tmp_path):
    assert command("count", INPUTS / "folder", *BOXES, "--out", tmp_path / "out")[0] == 1
    plain, stack, raw = rows_of(tmp_path / "out/counts.csv")
    assert (plain["count"], stack["count"], raw["count"]) == ("30", "30", "")
    assert "maximum projection" in stack["notes"]
    assert "camera RAW" in raw["error"]


def test_latin_1_and_very_long_names_get_their_counts(command, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in (os.fsdecode(b"caf\xe9.tif"), "x" * 250 + ".tif", "x" * 249 + "y.tif"):
        shutil.copy(INPUTS / "ref.tif", tmp_path / "photos" / name)
    assert command("count", tmp_path / "photos", *BOXES, "--out", tmp_path / "out")[0] == 0
    assert counts_in(tmp_path / "out") == dict.fromkeys(
        ["café.tif", "x" * 250 + ".tif", "x" * 249 + "y.tif"], "30"
    )
    assert len(list((tmp_path / "out").glob("*.jpg"))) == 3
