"""CSV exports: every dot, or a row for each photo."""

from collections.abc import Iterator, Sequence
from typing import Any

from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.tables import to_csv

Row = dict[str, Any]  # image, count, counts, method and notes; or image, a null count and error


def _dot_rows(tally: Tally) -> Iterator[tuple[Any, ...]]:
    name = tally.entry.name
    for label, total in tally.counts.items():
        yield name, label, "total", round(total, 2), "", "", ""
    if tally.objects:
        for x, y, label, confidence, source in tally.objects.rows(
            "x", "y", "label", "confidence", "source"
        ):
            kind = "found" if source == "found" else "added"
            yield name, tally.class_names[label], kind, "", round(x, 2), round(y, 2), confidence


def dots_csv(job: JobContents) -> bytes:
    """For each photo, a row for each class's total and then one for each dot."""
    tallies = job.tallies()
    rows: list[tuple[Any, ...]] = []
    for tally in tallies:
        missing = len(tallies) > 1 and not tally.is_counted
        rows += (
            [(tally.entry.name, "", "not counted", "", "", "", "")] if missing else _dot_rows(tally)
        )
    return to_csv(("image", "class", "kind", "count", "x", "y", "confidence"), rows)


def failed_row(name: str, reason: str) -> Row:
    return {"image": name, "count": None, "error": reason}


def photo_row(tally: Tally) -> Row:
    if not tally.is_counted:
        return failed_row(tally.entry.name, tally.entry.error or "Not counted")
    return {
        "image": tally.entry.name,
        "count": round(tally.count, 3),
        "counts": {name: round(count, 3) for name, count in tally.counts.items()},
        "method": tally.method,
        "notes": list(tally.notes),
    }


def counts_csv(rows: Sequence[Row]) -> bytes:
    classes = list(dict.fromkeys(name for row in rows for name in row.get("counts", ())))
    classes = classes if len(classes) > 1 else []
    cells = (
        (
            row["image"],
            row["count"],
            *(row.get("counts", {}).get(name) for name in classes),
            row.get("error"),
            " ".join(row.get("notes", ())),
        )
        for row in rows
    )
    return to_csv(("image", "count", *classes, "error", "notes"), cells)
