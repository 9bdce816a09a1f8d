import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import pictures
from counting import Counter, Exemplars, InputError
from counting.evaluation.datasets import read_dataset
from counting.evaluation.metrics import count_metrics, point_f1
from tests.support import DATA, needs_data, rows_of, saved, trays, write_fsc147


@pytest.fixture
def dataset(tmp_path):
    return write_fsc147(
        tmp_path / "data", [pictures.scatter((360, 300), many, 44) for many in (8, 14)]
    )


def test_count_metrics():
    metrics = count_metrics(np.array([11, 16]), np.array([10, 20]))
    assert metrics == {
        "mae": 2.5,
        "relative_error": pytest.approx(0.15),
        "rmse": pytest.approx(8.5**0.5),
        "within_10_percent": 0.5,
    }


def test_matching_is_one_to_one_and_as_large_as_can_be():
    assert point_f1(np.array([[0, 0], [0, 0]]), np.array([[0, 0]]), 1) == pytest.approx(2 / 3)
    assert point_f1(np.array([[2, 0], [5, 0]]), np.array([[3, 0], [0, 0]]), 2) == 1
    assert point_f1(np.zeros((0, 2)), np.array([[3, 0]]), 2) == 0


def test_a_report_is_written_and_a_rerun_counts_nothing_again(
    command, dataset, tmp_path, monkeypatch
):
    arguments = "evaluate", dataset, "--boxes=1", "--json", "--out", tmp_path / "report"
    summary = json.loads(command(*arguments)[1])
    assert (summary["photos"], summary["mae"], summary["point_f1"]) == (2, 0, 1)
    assert [row["predicted"] for row in rows_of((tmp_path / "report/photos.csv").read_bytes())] == [
        "8",
        "14",
    ]
    assert {"predicted-against-true.png", "worst-cases.jpg"} < {
        path.name for path in (tmp_path / "report").iterdir()
    }
    monkeypatch.delattr(Counter, "count")
    assert json.loads(command(*arguments)[1]) == summary


def test_missing_and_malformed_files_are_named(dataset):
    (dataset / "images_384_VarV2/1.png").unlink()
    with pytest.raises(InputError, match=r"missing.*1\.png"):
        read_dataset(dataset, "test")
    for content, cause in [
        ('{"0.png": {"points": 3}}', r"entry for 0\.png"),
        ("{", "not valid JSON"),
    ]:
        (dataset / "annotation_FSC147_384.json").write_text(content)
        with pytest.raises(InputError, match=cause):
            read_dataset(dataset, "test")


@pytest.fixture(scope="module")
def carpk(tmp_path_factory):
    root = tmp_path_factory.mktemp("carpk") / "CARPK_devkit" / "data"
    saved(pictures.scatter((1280, 720), 1, 40), root / "Images/lot.png")
    for name in ("ImageSets", "Annotations"):
        (root / name).mkdir()
    return root


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", " \r\n\r\n"]),
    st.integers(0, 99),
)
def test_carpk_as_any_editor_saves_it(carpk, encoding, line_end, seed):
    lines = [
        "2 50 40 90 1",
        "1240 50 1278 90 1",
        *(f"{x} 100 {x + 40} 180 1" for x in range(5, 500, 100)),
    ]
    (carpk / "Annotations/lot.txt").write_bytes(line_end.join([*lines, ""]).encode(encoding))
    (carpk / "ImageSets/test.txt").write_bytes(f"lot{line_end}".encode(encoding))
    (sample,), (again,) = (read_dataset(root, "test", seed) for root in (carpk, carpk.parents[1]))
    assert len(sample.points) == 7
    assert sample.boxes[:, 1].tolist() == [100] * 3
    assert np.array_equal(sample.boxes, again.boxes)


def test_a_bad_carpk_line_is_named(carpk):
    (carpk / "ImageSets/test.txt").write_text("lot")
    (carpk / "Annotations/lot.txt").write_text("1 2 30 40 1\n1 2 x")
    with pytest.raises(InputError, match=r"lot\.txt, line 2"):
        read_dataset(carpk, "test")


def test_projects_serve_as_labels(coin_result, tmp_path):
    coin_result.save(tmp_path / "coins.counting")
    (sample,) = read_dataset(tmp_path, "train")
    assert (len(sample.points), len(sample.boxes), sample.photo().size) == (24, 3, (384, 303))


def test_a_row_for_each_class_and_a_rerun_that_follows_changed_labels(command, dataset, tmp_path):
    (dataset / "ImageClasses_FSC147.txt").write_text("0.png\tfew\n1.png\tmany\n")
    arguments = "evaluate", dataset, "--out", tmp_path / "report"
    assert "many: 1 photos: error 0.0%" in command(*arguments)[1]
    labels = json.loads((dataset / "annotation_FSC147_384.json").read_text())
    del labels["1.png"]["points"][7:]
    (dataset / "annotation_FSC147_384.json").write_text(json.dumps(labels))
    assert "Mean of the classes: error 50.0%" in command(*arguments)[1]
    assert [row["relative_error"] for row in rows_of(tmp_path / "report/classes.csv")] == [
        "0.0",
        "1.0",
    ]


def test_a_project_with_borrowed_boxes_is_measured_with_them(command, counter, tmp_path):
    (first, second), scenes = trays(tmp_path, (9, 12))
    counter.count(second, exemplars=Exemplars(first, scenes[0].examples())).save(
        tmp_path / "data/row.counting"
    )
    summary = json.loads(
        command("evaluate", tmp_path / "data", "--json", "--out", tmp_path / "report")[1]
    )
    assert (summary["photos"], summary["mae"], summary["point_f1"]) == (1, 0, 1)


@needs_data
def test_accuracy_on_real_photos(command, tmp_path):
    summary = json.loads(
        command("evaluate", DATA / "fsc147-lowres", "--json", "--out", tmp_path)[1]
    )
    assert summary["mae"] < 7.5
    assert summary["within_10_percent"] > 0.68
    assert summary["point_f1"] > 0.9
