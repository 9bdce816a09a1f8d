"""CSV that spreadsheets open correctly, with people's text kept as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any


def _as_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    risky = isinstance(value, str) and (
        value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r\n")
    )
    return f"'{value}" if risky else value


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(_as_text, row) for row in (header, *rows)
    )
    return text.getvalue().encode("utf-8-sig", errors="replace")
