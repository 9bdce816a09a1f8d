import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks import pictures
from counting import ModelError, Result
from counting.cli.options import named_box
from counting.engine.caches import Caches
from tests.support import COIN_ARGUMENTS, as_argument, rows_of, saved


def test_json_equals_the_python_result(command, coins, coin_result, tmp_path):
    status, output, _ = command(
        "count", coins, *COIN_ARGUMENTS, "--json", "--save", tmp_path / "marked.jpg"
    )
    assert status == 0
    assert json.loads(output) | {"seconds": 0} == coin_result.to_dict() | {"seconds": 0}
    assert Image.open(tmp_path / "marked.jpg").size == (384, 303)


def test_classes_negatives_and_regions(command, two_colours, tmp_path):
    photo = saved(two_colours, tmp_path / "pills.png")
    red, yellow = (as_argument(two_colours.examples(kind)[0]) for kind in (0, 1))
    assert (
        "red 20; yellow 20"
        in command("count", photo, "--class", f"red={red}", "--class", f"yellow={yellow}")[1]
    )
    left = json.loads(
        command(
            "count", photo, "--box", red, "--not", yellow, "--region", "-5,-5,320,999", "--json"
        )[1]
    )
    assert left["count"] == pytest.approx((two_colours.points[::2, 0] < 320).sum(), abs=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--box", "1,2,3"],
        ["--box", "1,2,3,nan"],
        ["--box", "900,900,950,950"],
        ["--region", "1,2,3"],
        ["-k", "9"],
        ["--wrong"],
        ["--region", "0,0,9,9", "--region", "9,9,50,50"],
        ["--recount"],
        ["--save", "x.docx"],
        ["missing.jpg"],
    ],
    ids=str,
)
def test_bad_input_exits_2_with_one_line(command, coins, arguments):
    status, output, error = command("count", coins, *arguments)
    assert (status, output, error.count("\n")) == (2, "", 1)


def test_the_input_is_never_overwritten(command, coins):
    assert "would overwrite" in command("count", coins, *COIN_ARGUMENTS, "--save", coins)[2]


@given(
    st.text(min_size=1),
    st.lists(st.floats(-1e6, 1e6), min_size=4, max_size=4),
    st.sampled_from([",", ", ", " "]),
)
def test_a_typed_class_reads_back(name, numbers, separator):
    assert named_box(f"{name}={separator.join(map(str, numbers))}") == (name, numbers)


def test_help_loads_nothing_heavy():
    script = "import sys, counting.cli; counting.cli.main(['--help']); print({'torch', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


@pytest.fixture
def folder(tmp_path):
    scenes = {
        name: pictures.scatter((360, 300), many, 44, random_seed=many)
        for name, many in [("a.png", 9), ("a.JPG", 12), ("more/=b.png", 15)]
    }
    for name, scene in scenes.items():
        saved(scene, tmp_path / "photos" / name)
    (tmp_path / "photos" / "broken.jpg").write_bytes(b"not a photo")
    boxes = [f"--box={as_argument(box)}" for box in scenes["a.png"].examples()]
    return [
        "count",
        tmp_path / "photos",
        "--examples",
        tmp_path / "photos/a.png",
        *boxes,
        "--out",
        tmp_path / "photos/out",
    ]


def test_a_folder_gives_a_table_overlays_and_a_row_for_a_bad_file(command, folder):
    assert command(*folder)[0] == 1
    rows = rows_of((folder[-1] / "counts.csv").read_bytes())
    assert [(row["image"], row["count"]) for row in rows] == [
        ("a.JPG", "12"),
        ("a.png", "9"),
        ("broken.jpg", ""),
        ("more/=b.png", "15"),
    ]
    assert "not a picture" in rows[2]["error"]
    assert len(list(folder[-1].rglob("*.jpg"))) == 3


def test_an_interrupted_folder_resumes_and_overwrites_nothing(command, folder, monkeypatch):
    export = Result.exported

    def interrupt_at_the_last(result, ending):
        if result.count == 15:
            raise KeyboardInterrupt
        return export(result, ending)

    with monkeypatch.context() as patched:
        patched.setattr(Result, "exported", interrupt_at_the_last)
        assert command(*folder)[0] == 130
    (folder[-1] / "a.png.jpg").write_bytes(b"kept")
    with (folder[-1] / "journal.jsonl").open("a") as journal:
        journal.write('["cut sh')
    counts = [json.loads(line)["count"] for line in command(*folder, "--json")[1].splitlines()]
    assert counts == [12, 9, None, 15]
    assert (folder[-1] / "a.png.jpg").read_bytes() == b"kept"
    assert "other settings" in command(*folder, "--sensitivity", "0.9")[2]
    assert "not empty" in command(*folder[:-1], folder[1])[2]


def test_compare_carries_on_past_a_failing_backbone(command, coins, tmp_path, monkeypatch):
    encoder = Caches.encoder

    def fail_for_mae(caches, backbone, *more):
        if backbone == "mae-base":
            raise ModelError("Could not download it.")
        return encoder(caches, backbone, *more)

    monkeypatch.setattr(Caches, "encoder", fail_for_mae)
    choices = [
        "--method=countingdino",
        "--method=refined",
        "--backbone=mae-base",
        "--backbone=dinov2-small-reg",
        "-k0",
    ]
    status, output, _ = command(
        "compare",
        coins,
        *COIN_ARGUMENTS,
        *choices,
        "--true-count=24",
        "--save",
        tmp_path / "grid.png",
    )
    failed, paper, refined = output.splitlines()
    assert (status, failed) == (1, "CountingDINO, mae-base, k = 0: Could not download it.")
    assert "(error +3." in paper
    assert refined.startswith("Refined: 24 (error +0)")
    assert Image.open(tmp_path / "grid.png").width > 1500
