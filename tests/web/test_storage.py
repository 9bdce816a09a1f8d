import os
import time
import zipfile

import pytest
from PIL import Image

from counting import CountingError
from counting.core.record import Entry, JobRecord
from counting.io.contents import JobContents
from counting.io.images import load_photo
from counting.io.project import read_project
from counting.web.shares import Shares
from counting.web.uploads import Uploads


@pytest.fixture
def job(coins, tmp_path):
    exif = Image.Exif()
    exif[274], exif[271] = 6, "SecretCamera"
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 30.0)
    Image.open(coins).save(tmp_path / "phone.jpg", exif=exif, comment="SecretComment")
    photo = load_photo(tmp_path / "phone.jpg")
    return JobContents(JobRecord(photos=[Entry.of("photo", photo)]), {"photo": photo})


def test_a_link_outlives_a_restart_without_the_photos_metadata(job, tmp_path):
    path = Shares(tmp_path, True).find(Shares(tmp_path, True).create(job)["id"])
    shared = read_project(path)
    assert (shared.photo(shared.record.photos[0]).pixels == job.files["photo"].pixels).all()
    with zipfile.ZipFile(path) as archive:
        assert b"Secret" not in archive.read("photo")
        assert not Image.open(archive.open("photo")).getexif()


def test_only_the_owner_deletes_a_link(job, tmp_path):
    shares = Shares(tmp_path, False)
    link = shares.create(job)
    with pytest.raises(CountingError, match="Only the browser"):
        shares.delete(link["id"], link["id"])
    shares.delete(link["id"], link["secret"])
    with pytest.raises(CountingError, match="server has restarted"):
        shares.find(link["id"])


def test_an_expired_link_is_swept_and_says_so(job, tmp_path, monkeypatch):
    shares, later = Shares(tmp_path / "shares", True), time.time() + 31 * 86_400
    link = shares.create(job)
    monkeypatch.setattr(time, "time", lambda: later)
    shares.sweep()
    assert not list(shares.folder.iterdir())
    with pytest.raises(CountingError, match="expired"):
        shares.find(link["id"])


def test_full_storage_refuses_new_links_and_keeps_old_ones(job, tmp_path):
    shares = Shares(tmp_path, True)
    first = shares.find(shares.create(job)["id"])
    shares.most_bytes = first.stat().st_size + 10
    with pytest.raises(CountingError, match="full"):
        shares.create(job)
    assert first.exists()


def test_uploads_are_bounded_in_age_and_size(tmp_path):
    for name, age in [("new", 0), ("older", 10), ("oldest", 20), ("expired", 4000)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "photo").write_bytes(bytes(100))
        os.utime(tmp_path / name / "photo", (0, time.time() - age))
    Uploads(tmp_path).sweep()
    assert {path.name for path in tmp_path.iterdir()} == {"new", "older", "oldest"}
    Uploads(tmp_path, most_bytes=250).sweep()
    assert {path.name for path in tmp_path.iterdir()} == {"new", "older"}


def test_a_stalled_upload_is_swept(tmp_path):
    for name, age in (("tmp-arriving", 5), ("tmp-broken", 200)):
        (tmp_path / name).write_bytes(b"part")
        os.utime(tmp_path / name, (0, time.time() - age))
    Uploads(tmp_path).sweep()
    assert [path.name for path in tmp_path.iterdir()] == ["tmp-arriving"]


def test_one_visitor_cannot_fill_the_storage_and_its_owner_is_not_restricted(job, tmp_path):
    shares = Shares(tmp_path, True)
    shares.most_bytes = 25 * shares.find(shares.create(job, "greedy")["id"]).stat().st_size
    with pytest.raises(CountingError, match="A visitor may have"):
        shares.create(job, "greedy")
    assert len({shares.create(job, visitor)["id"] for visitor in ("another", None, None)}) == 3


def test_a_full_disk_leaves_no_part_and_names_no_path(job, tmp_path, monkeypatch):
    def fill(path, content):
        path.write_text("part")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", fill)
    with pytest.raises(CountingError, match=r"^The storage for links is full"):
        Shares(tmp_path / "shares", True).create(job)
    assert not list((tmp_path / "shares").iterdir())
