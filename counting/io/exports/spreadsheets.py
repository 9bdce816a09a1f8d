"""A job as rows, and as CSV: every object, or a row for each photo."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from counting.core.errors import InputError
from counting.core.table import table_of
from counting.core.tally import Counts, Tally
from counting.core.units import area_unit
from counting.io.contents import JobContents
from counting.io.tables import to_csv

Row = dict[str, Any]
DOT_COLUMNS = ("image", "class", "kind", "count", "x", "y", "confidence")


def _tidy(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return (
        None
        if math.isnan(value)
        else round(value, 7)
        if abs(value) > 0.01
        else float(f"{value:.6g}")
    )


def as_table(rows: Sequence[Row], first: Iterable[str] = ()) -> tuple[list[str], list[list[Any]]]:
    header = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    return header, [[_tidy(row.get(name)) for name in header] for row in rows]


def object_rows(tally: Tally) -> list[Row]:
    table = {name: column.tolist() for name, column in table_of(tally).items()}
    about = {"image": tally.entry.name}
    return [
        about | dict(zip(table, row, strict=True)) | {"unit": tally.unit}
        for row in zip(*table.values(), strict=True)
    ]


def total_rows(tally: Tally) -> list[Row]:
    """For each class: its total, and then its count in each named region."""
    if not tally.is_counted:
        return [{"image": tally.entry.name, "kind": "not counted", "notes": tally.entry.error}]

    def rows(region: str | None, counts: Counts) -> list[Row]:
        area, (larger, factor) = tally.area_of(region), area_unit(tally.unit)
        return [
            {
                "image": tally.entry.name, "class": name, "kind": "total" if region is None else "region",
                "count": round(count, 2), "region": region, "unit": tally.unit, "counted_area": area,
                "count_per_area": count / area if area else None,
            }
            | ({f"count_per_{larger}²": count / area * factor} if area and factor != 1 else {})
            | ({"reliability": tally.reliability, "notes": " ".join(tally.notes)} if region is None else {})
            for name, count in counts.items()
        ]  # fmt: skip

    return [
        row
        for region, counts in [(None, tally.counts), *tally.region_counts.items()]
        for row in rows(region, counts)
    ]


def counted(job: JobContents) -> list[Tally]:
    tallies = job.tallies()
    if not any(tally.is_counted for tally in tallies):
        raise InputError("There is no count yet. Draw a box first.")
    return tallies


def dots_csv(job: JobContents) -> bytes:
    """For each photo, its totals and then a row for each dot."""
    rows, dots = [], []
    for tally in counted(job):
        dots = object_rows(tally) if tally.is_counted else []
        for dot in dots:
            dot |= {
                "kind": "found" if dot["source"] == "found" else "added",
                "x": round(dot["x"], 2),
                "y": round(dot["y"], 2),
            }
        rows += [*total_rows(tally), *dots]
    return to_csv(*as_table(rows, [*DOT_COLUMNS, *(dots[0] if dots else ())]))


def failed_row(name: str, reason: str) -> Row:
    return {"image": name, "count": None, "error": reason}


def photo_row(tally: Tally) -> Row:
    """What a batch keeps of a photo."""
    if not tally.is_counted:
        return failed_row(tally.entry.name, tally.entry.error or "Not counted")

    def rounded(counts: Counts) -> Counts:
        return {name: round(count, 3) for name, count in counts.items()}

    return {
        "image": tally.entry.name,
        "count": round(tally.count, 3),
        "counts": rounded(tally.counts),
        "region_counts": {name: rounded(counts) for name, counts in tally.region_counts.items()},
        "method": tally.method,
        "reliability": tally.reliability,
        "unit": tally.unit,
        "count_per_area": _tidy(tally.count_per_area),
        "notes": list(tally.notes),
    }


def counts_csv(rows: Iterable[Row]) -> bytes:
    usual, cells = ("image", "count", "error", "notes", "reliability", "unit", "count_per_area"), []
    classes: dict[str, None] = {}  # those met so far, in order
    regions: dict[str, None] = {}
    for row in rows:
        counts, inside = row.get("counts", {}), row.get("region_counts", {})
        classes |= dict.fromkeys(counts)
        regions |= dict.fromkeys(inside)
        plain = map((row | {"notes": " ".join(row.get("notes", ()))}).get, usual)
        totals = (sum(inside[name].values()) if inside.get(name) else None for name in regions)
        cells.append((tuple(plain), tuple(map(counts.get, classes)), tuple(totals)))
    named = len(classes) * (len(classes) > 1)

    def padded(values: tuple[Any, ...], length: int) -> tuple[Any, ...]:
        return (values + (None,) * length)[:length]

    return to_csv(
        (*usual[:2], *list(classes)[:named], *usual[2:], *(f"in {name}" for name in regions)),
        (
            (*plain[:2], *padded(counts, named), *plain[2:], *padded(totals, len(regions)))
            for plain, counts, totals in cells
        ),
    )
