"""The Excel export: totals, every object, and a histogram of their sizes."""

import io
import math
from typing import Any

import numpy as np
import xlsxwriter

from counting.core.tally import Tally
from counting.io.contents import JobContents
from counting.io.exports.spreadsheets import Row, as_table, counted, object_rows, total_rows

SHEET_ROWS = 1_048_575  # under an Excel sheet's heading
MOST_BARS = 24


def _add_sheet(book: xlsxwriter.Workbook, title: str, header: list[str], cells: list[Any]) -> Any:
    sheet = book.add_worksheet(title)
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # never a formula
    sheet.write_row(0, 0, header, book.add_format({"bold": True}))
    for number, row in enumerate(cells, 1):
        sheet.write_row(number, 0, row)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header), 16)
    return sheet


def _add_table(book: xlsxwriter.Workbook, title: str, rows: list[Row]) -> None:
    header, cells = as_table(rows, ["image"])
    sheet = _add_sheet(book, title, header, cells)
    sheet.autofilter(0, 0, len(cells), len(header) - 1)
    sheet.set_column(0, 0, 28)


def _round_edges(values: np.ndarray) -> np.ndarray:
    """Of bars that are 1, 2 or 5 times a power of ten wide, and hold every value."""
    rough = (np.ptp(values) or values[0] or 1) / min(MOST_BARS, 2 + 2 * math.sqrt(len(values)))
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(one * power for one in (1, 2, 5, 10) if one * power >= rough * 0.999)
    steps = np.arange(values.min() // step, values.max() // step + 2)
    return np.array([float(f"{one:.10g}") for one in steps * step])


def _add_sizes(book: xlsxwriter.Workbook, title: str, unit: str, tallies: list[Tally]) -> None:
    measured = [one.objects for one in tallies if one.objects and one.unit == unit]
    sizes, labels = (np.hstack([one[name] for one in measured]) for name in ("diameter", "label"))
    if not (known := np.isfinite(sizes)).any():
        return
    edges, names = _round_edges(sizes[known]), tallies[0].class_names
    sizes = sizes.clip(edges[0], edges[-1])
    bars = [np.histogram(sizes[known & (labels == n)], edges)[0] for n in range(len(names))]
    cells = np.column_stack([edges[:-1], edges[1:], *bars]).tolist()
    sheet = _add_sheet(book, title, [f"diameter from, {unit}", f"up to, {unit}", *names], cells)
    chart = book.add_chart({"type": "column"})
    for column in range(2, 2 + len(names)):
        chart.add_series(
            {
                "name": [title, 0, column],
                "categories": [title, 1, 0, len(cells), 0],
                "values": [title, 1, column, len(cells), column],
                "gap": 10,
            }
        )
    chart.set_title({"none": True})
    chart.set_legend({"none": len(names) == 1})
    chart.set_x_axis({"name": [title, 0, 0]})
    chart.set_y_axis({"name": "count"})
    sheet.insert_chart(1, 3 + len(names), chart)


def workbook(job: JobContents) -> bytes:
    file, tallies = io.BytesIO(), counted(job)
    done = [tally for tally in tallies if tally.is_counted]
    objects = [row for tally in done for row in object_rows(tally)]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        _add_table(book, "Summary", [row for tally in tallies for row in total_rows(tally)])
        for number, start in enumerate(range(0, len(objects) or 1, SHEET_ROWS), 1):
            _add_table(book, _numbered("Objects", number), objects[start : start + SHEET_ROWS])
        for number, unit in enumerate(dict.fromkeys(one.unit for one in done if one.objects), 1):
            _add_sizes(book, _numbered("Sizes", number), unit, done)
    return file.getvalue()


def _numbered(title: str, number: int) -> str:
    return title if number == 1 else f"{title} {number}"
