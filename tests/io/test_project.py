import contextlib
import hashlib
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import counting
from counting import Exemplars, InputError
from counting.core.photo import Reading
from counting.io.images import load_photo
from counting.io.project import parse_record, read_project
from tests.support import INPUTS, VERSION_1


def record_in(path):
    return json.loads(zipfile.ZipFile(path).read("project.json"))


def test_a_project_reopens_exactly(coin_result, coins, tmp_path):
    coin_result.save(tmp_path / "coins.counting")
    (again,) = counting.open(tmp_path / "coins.counting").results
    assert again.photo.file == coins.read_bytes()
    assert again.to_dict() == coin_result.to_dict()


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("corrected", {"seeds": 5}),
        ("batch-row", {"seeds": 9}),
        ("estimate", {"objects": pytest.approx(11.394162)}),
    ],
)
def test_version_1_projects_open_with_the_same_totals_and_dots(name, counts, tmp_path):
    counting.open(VERSION_1 / f"{name}.counting").save(tmp_path / "again.counting")
    old, (result,) = (
        record_in(VERSION_1 / f"{name}.counting"),
        counting.open(tmp_path / "again.counting").results,
    )
    assert result.counts == counts
    assert result.to_dict()["points"] == (
        old["dots"] and [[dot["x"], dot["y"]] for dot in old["dots"]]
    )
    assert len(result.entry.panels) == len(old["panels"])


def test_version_1_kept_a_dot_on_the_line_out_and_still_does():
    old = record_in(VERSION_1 / "batch-row.counting")
    old["settings"]["sensitivity"], old["outcome"]["candidates"][0][2] = 0.7, 0.3
    kept = sum(row[2] >= 1 - 0.7 for row in old["outcome"]["candidates"])
    assert counting.Job(parse_record(old), {}).results[0].count == kept


def test_version_1_examples_count(counter):
    examples = Exemplars.load(VERSION_1 / "examples.counting")
    assert counter.count(VERSION_1 / "photos/9.jpg", exemplars=examples).counts == {"seeds": 9}


@pytest.mark.parametrize(
    ("name", "digest"), json.loads((VERSION_1 / "pictures.json").read_text()).items()
)
def test_version_1_projects_show_the_picture_that_they_did(name, digest):
    pixels = load_photo(INPUTS / name, Reading(rules=1)).pixels
    assert hashlib.sha256(pixels.tobytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("change", "of_photo", "cause"),
    [
        ({"version": 3}, {}, "newer Counting"),
        ({}, {"size": [5, 5]}, "not the size"),
        ({"classes": []}, {}, "not valid: classes"),
        ({}, {"boxes": [{"box": [1, 1, 5, 5], "label": 3}]}, "no class"),
        ({"settings": {"method": "magic"}}, {}, "Unknown method"),
        ({}, {"file": "../photo"}, "not valid: photos.0.file"),
        ({}, {"file": "other"}, "damaged"),
    ],
)
def test_a_newer_or_altered_project_is_refused(
    coin_result, coins, tmp_path, change, of_photo, cause
):
    record = coin_result.record.model_dump() | change
    record["photos"][0] |= of_photo
    with zipfile.ZipFile(tmp_path / "x.counting", "w") as archive:
        archive.writestr("project.json", json.dumps(record))
        archive.write(coins, "photo")
    with pytest.raises(InputError, match=cause):
        counting.open(tmp_path / "x.counting").save(tmp_path / "x.png")


@given(st.floats(0, 1), st.booleans())
def test_a_damaged_project_is_refused_or_unharmed(tmp_path_factory, place, cut):
    whole, path = (
        VERSION_1 / "corrected.counting",
        tmp_path_factory.getbasetemp() / "damaged.counting",
    )
    content = bytearray(whole.read_bytes())
    index = int(place * (len(content) - 1))
    content[index] ^= 0x55
    path.write_bytes(content[:index] if cut else content)
    try:
        job, intact = read_project(path), read_project(whole)
        assert (job.record.model_dump(), job.files) == (intact.record.model_dump(), intact.files)
    except InputError as error:
        assert "damaged" in str(error)


@given(st.data(), st.booleans(), st.sampled_from([None, -1, 1e300, "x", [], {}, [[]], True]))
def test_any_value_anywhere_gives_a_record_or_an_input_error(data, migrated, value):
    record = record_in(VERSION_1 / "corrected.counting")
    part = record = parse_record(record).model_dump(mode="json") if migrated else record
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if (
            not isinstance(part[key], dict | list)
            or not part[key]
            or data.draw(st.integers(0, 4)) == 0
        ):
            break
        part = part[key]
    part[key] = value
    with contextlib.suppress(InputError):
        assert all(result.count >= 0 for result in counting.Job(parse_record(record), {}).results)
