import json
import zipfile

import numpy as np
import pytest

import counting
from counting import Exemplars, InputError
from counting.core.record import Entry, JobRecord, drawn_boxes
from counting.io.images import load_photo
from tests.support import COIN_ARGUMENTS, COIN_BOXES, VERSION_1, rows_of, trays


def test_corrections_overrule_the_object_at_their_place(counter, coins, coin_result):
    first, second, third = coin_result.points[:3]
    result = counter.count(
        coins,
        COIN_BOXES,
        added=[(20, 20), second + 5],
        removed=[first + 6, (130, 90)],
        moved=[(*third, 200, 90)],
        learn=False,
    )
    assert result.count == len(result.points) == 24
    assert [one.kind for one in result.entry.corrections] == ["rejected", "moved", "added", "added"]
    assert np.linalg.norm(result.points - first, axis=1).min() > 20
    assert result.notes == ("There was no dot to remove at (130, 90).",)
    withdrawn = result.corrected(removed=[(20, 20)])
    assert (withdrawn.count, len(withdrawn.entry.corrections)) == (23, 3)


def test_an_added_dot_may_name_its_class(counter, two_colours):
    classes = {"red": two_colours.examples(0), "yellow": two_colours.examples(1)}
    result = counter.count(
        two_colours.pixels, classes=classes, added=[(*two_colours.points[0], "yellow")], learn=False
    )
    assert result.counts == {"red": 19, "yellow": 21}
    for added, cause in [((5, 5, "blue"), "no class 'blue'"), ((5, 999), "lies outside")]:
        with pytest.raises(InputError, match=cause):
            result.corrected(added=[added])


def test_a_corrected_project_is_exported_without_a_recount(command, coins, tmp_path, monkeypatch):
    project = tmp_path / "work.counting"
    assert command("count", coins, *COIN_ARGUMENTS, "--add=20,20", "--no-learn", "--save", project)[
        1
    ].startswith("coins.png: 25")
    monkeypatch.delattr("counting.engine.runtime.Runtime.run")
    assert (
        command(
            "count",
            project,
            "--remove=44,125",
            "--add=130,90",
            "--no-learn",
            "--save",
            tmp_path / "x.csv",
        )[0]
        == 0
    )
    assert [row["kind"] for row in rows_of(tmp_path / "x.csv")] == [
        "total",
        *["found"] * 23,
        "added",
        "added",
    ]
    assert counting.open(project).results[0].count == 25
    assert "own settings" in command("count", project, "--sensitivity=0")[2]


def test_a_batchs_project_holds_its_examples(command, tmp_path):
    (first, second), scenes = trays(tmp_path / "photos", (9, 12))
    Exemplars(first, scenes[0].examples()).save(tmp_path / "seeds.counting")
    command(
        "count",
        second,
        "--examples",
        tmp_path / "seeds.counting",
        "--out",
        tmp_path / "out",
        "--format=counting",
    )
    for path in (first, tmp_path / "seeds.counting"):
        path.unlink()
    project = tmp_path / "out/tray 1.png.counting"
    job = counting.open(project)
    assert (
        [result.count for result in job.results]
        == [result.count for result in job.recount().results]
        == [12]
    )
    halved = counting.Job(
        job.record.changed(region=[(0, 0), (180, 0), (180, 300), (0, 300)]), job.files
    )
    assert halved.recount().results[0].count == (scenes[1].points[:, 0] < 180).sum()
    assert counting.count(second, exemplars=Exemplars.load(project)).count == 12


def test_a_job_of_many_photos_is_counted_saved_and_exported(tmp_path):
    paths, scenes = trays(tmp_path)
    photos = {f"p{number}": load_photo(path) for number, path in enumerate(paths)}
    entries = [Entry.of(key, photo) for key, photo in photos.items()]
    entries[0] = entries[0].changed(boxes=drawn_boxes([scenes[0].examples()], []))
    counting.Job(JobRecord(lender="p0", photos=entries), photos).recount().save(
        tmp_path / "all.counting"
    )
    job = counting.open(tmp_path / "all.counting")
    assert [result.count for result in job.results] == [9, 12, 15]
    job.save(tmp_path / "all.csv")
    assert [row["count"] for row in rows_of(tmp_path / "all.csv") if row["kind"] == "total"] == [
        "9",
        "12",
        "15",
    ]
    job.save(tmp_path / "all.json")
    coco = json.loads((tmp_path / "all.json").read_text())
    assert np.bincount([one["image_id"] for one in coco["annotations"]]).tolist() == [0, 9, 12, 15]
    with pytest.raises(InputError, match="holds one photo"):
        job.save(tmp_path / "all.png")
    job.results[2].save(tmp_path / "one.counting")
    assert [one.count for one in counting.open(tmp_path / "one.counting").recount().results] == [15]


def test_a_project_names_its_weights_but_not_their_whole_path(counter, coins, tmp_path):
    weights = VERSION_1 / "refined.safetensors"
    counter.count(coins, COIN_BOXES, weights=weights).save(tmp_path / "tuned.counting")
    assert b"tests/data" not in zipfile.ZipFile(tmp_path / "tuned.counting").read("project.json")
    job = counting.open(tmp_path / "tuned.counting")
    with pytest.raises(InputError, match=r"weights version-1/refined\.safetensors"):
        job.recount()
    assert (
        job.recount(weights=weights).results[0].detection.weights
        == job.results[0].detection.weights
    )
