"""The project file: a zip archive of the photo as it was saved and `project.json`, a Document."""

import io
import json
import zipfile
import zlib
from pathlib import Path

from PIL import Image

from counting.document import Document
from counting.errors import InputError
from counting.images import Photo, decode_photo, read_file
from counting.limits import MAX_FILE_BYTES

SUFFIX = ".counting"
MAX_DOCUMENT_BYTES = 200_000_000
LOSSLESS_PIXELS = 4_000_000


def encode_pixels(photo: Photo, lossless: bool = True) -> bytes:
    """The photo as a new file, with no metadata."""
    file, image = io.BytesIO(), Image.fromarray(photo.pixels)
    if lossless or image.width * image.height <= LOSSLESS_PIXELS or max(image.size) > 65_000:
        image.save(file, "PNG", compress_level=1)
    else:
        image.save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()


def pack_project(photo_file: bytes, document: Document) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("project.json", document.model_dump_json(), zipfile.ZIP_DEFLATED, 1)
        archive.writestr("photo", photo_file)
    return file.getvalue()


def read_project(path: Path) -> tuple[Photo, Document]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_file(path))) as archive:
            contents = []
            for name, limit in (("project.json", MAX_DOCUMENT_BYTES), ("photo", MAX_FILE_BYTES)):
                if archive.getinfo(name).file_size > limit:
                    raise InputError(
                        f"{path.name} unpacks to more than the limit of {limit // 10**6} MB."
                    )
                with archive.open(name) as member:
                    contents.append(member.read(limit))
        data = json.loads(contents[0])
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        RuntimeError,
        EOFError,
        OSError,
    ) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a Counting project. Save it again."
        ) from error
    document = Document.parse(data)
    photo = decode_photo(contents[1], document.name)
    if photo.size != document.size:
        raise InputError(f"{path.name} is damaged: its photo is not the size that it states.")
    return photo, document
