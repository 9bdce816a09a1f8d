"""Read JSON and text files however an editor saved them."""

import json
from pathlib import Path
from typing import Any

from counting.core.errors import InputError
from counting.io.files import read_file


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_file(path))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    content = read_file(path)
    try:
        lines = content.decode(json.detect_encoding(content)).splitlines()
    except UnicodeError as error:
        raise InputError(f"{path} is not Unicode text. Save it as UTF-8.") from error
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
