"""The project file: a zip archive of `project.json`, a JobRecord, and each photo as it was saved."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from counting.core.errors import InputError
from counting.core.limits import MAX_FILE_BYTES
from counting.core.record import FORMAT_VERSION, JobRecord
from counting.io.contents import JobContents
from counting.io.migrations import record_from_version_1

SUFFIX = ".counting"
RECORD_NAME = "project.json"
MAX_RECORD_BYTES = 500_000_000
MAX_RECORD_VALUES = 40_000_000
MAX_PROJECT_BYTES = 8_000_000_000
ZIP_FAULTS = zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, ValueError


def count_values(text: bytes | bytearray) -> int:
    """At least as many as a JSON text holds."""
    return sum(map(text.count, b",[{"))


def load_json(text: bytes, name: str, most_values: int = MAX_RECORD_VALUES) -> Any:
    """A record's JSON, if it is of a size that can be parsed."""
    if count_values(text) > most_values:
        raise InputError(
            f"{name} holds more than the limit of {most_values:,} values, at six to a dot."
        )
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or is not a Counting project.") from error


def parse_record(data: Any) -> JobRecord:
    """A record of any version."""
    version = data.get("version", 1) if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError("This project was saved by a newer Counting. Upgrade to open it.")
    return JobRecord.parse(record_from_version_1(data) if version == 1 else data, "The project")


def pack_project(job: JobContents) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(RECORD_NAME, job.record.model_dump_json(), zipfile.ZIP_DEFLATED, 1)
        for key, entry in {entry.file: entry for entry in job.record.photos}.items():
            archive.writestr(key, job.file(entry))
    return file.getvalue()


def read_project(path: Path) -> JobContents:
    def unpack(archive: zipfile.ZipFile, names: set[str], each: int) -> dict[str, bytes]:
        sizes = [archive.getinfo(name).file_size for name in names]
        for size, limit in ((max(sizes), each), (sum(sizes), MAX_PROJECT_BYTES)):
            if size > limit:
                raise InputError(
                    f"{path.name} unpacks to more than the limit of {limit // 10**6} MB."
                )
        return {name: archive.open(name).read(each) for name in names}

    try:
        with zipfile.ZipFile(path) as archive:
            text = unpack(archive, {RECORD_NAME}, MAX_RECORD_BYTES)[RECORD_NAME]
            record = parse_record(load_json(text, path.name))
            files = unpack(archive, {entry.file for entry in record.photos}, MAX_FILE_BYTES)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (*ZIP_FAULTS, OSError) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a Counting project. Save it again."
        ) from error
    return JobContents(record, files)
