"""A picture fit for a report: the marked photo, with its key and scale in a margin."""

import math
import textwrap
import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from counting.core.photo import Photo
from counting.core.tally import PIXELS, Tally
from counting.core.units import per_area_in_words
from counting.drawing.marks import CLASS_COLOURS, draw_marks

PHOTO_INCHES, MARGIN_INCHES, LINE_INCHES = 10, 3.4, 0.24
LISTED_REGIONS = 24
ON_THE_PHOTO: dict[str, Any] = {
    "color": "white",
    "path_effects": [withStroke(linewidth=2, foreground="black")],
    "parse_math": False,
}
Line = tuple[str, str | None, str]  # text, a colour for its mark, and the mark


def _key(tally: Tally) -> list[Line]:
    def plain(text: str) -> list[Line]:
        return [(line, None, "") for line in textwrap.wrap(text, 36)]

    lines = plain(tally.entry.name) + plain(" ")
    for (name, count), colour in zip(tally.counts.items(), CLASS_COLOURS, strict=False):
        lines.append((f"{name[:24]}{'…' * (len(name) > 24)}: {count:,.6g}", colour, "o"))
    if tally.objects and (own := int((tally.objects["source"] != "found").sum())):
        lines.append((f"{own} placed by hand", "white", "s"))
    if tally.pixel_size != PIXELS:
        lines += plain(per_area_in_words(tally.count_per_area, tally.unit))
    regions = [
        f"{name}: {sum(counts.values()):,.6g}" for name, counts in tally.region_counts.items()
    ]
    for text in (*regions[:LISTED_REGIONS], *["…"] * (len(regions) > LISTED_REGIONS), *tally.notes):
        lines += plain(text)
    return lines


def _draw_scale_bar(margin: Axes, tally: Tally, inches_per_pixel: float) -> None:
    """The longest round length that fits, at the photo's scale."""
    room = (MARGIN_INCHES - 0.6) / inches_per_pixel * tally.pixel_size.length
    power = 10 ** math.floor(math.log10(room))
    length = max(step * power for step in (1, 2, 5) if step * power <= room)
    margin.plot(
        [0.3, 0.3 + length / tally.pixel_size.length * inches_per_pixel],
        [0.3, 0.3],
        "k",
        lw=4,
        solid_capstyle="butt",
    )
    margin.text(0.3, 0.42, f"{length:g} {tally.unit}", parse_math=False)


def report_picture(photo: Photo, tally: Tally, numbered: bool) -> np.ndarray:
    """If `numbered`, each object has its number in the table beside it."""
    (columns, rows), lines = photo.size, _key(tally)
    step = PHOTO_INCHES / max(columns, rows)
    width, height = columns * step + MARGIN_INCHES, max(rows * step, 1.9 + LINE_INCHES * len(lines))
    dots_per_inch = min(max(160, round(1 / step)), 400)
    figure = Figure((width, height), dpi=dots_per_inch, frameon=False)
    axes = figure.add_axes(
        (0, 1 - rows * step / height, columns * step / width, rows * step / height),
        xlim=(0, columns),
        ylim=(rows, 0),
    )
    for name, polygon in tally.regions.items():
        axes.text(
            polygon[:, 0].mean(),
            polygon[:, 1].min(),
            name,
            size=10,
            ha="center",
            va="top",
            clip_on=True,
            **ON_THE_PHOTO,
        )
    size = min(max(tally.detection.object_size * step * 72 / 3, 3), 11)
    for number, (x, y) in enumerate(tally.objects.points if numbered and tally.objects else (), 1):
        axes.text(x + size / 2 / 72 / step, y, str(number), size=size, va="bottom", **ON_THE_PHOTO)

    margin = figure.add_axes(
        (1 - MARGIN_INCHES / width, 0, MARGIN_INCHES / width, 1),
        xlim=(0, MARGIN_INCHES),
        ylim=(0, height),
    )
    margin.text(0.3, height - 0.75, f"{round(tally.count, 1):,.10g}", size=36, weight="bold")
    for number, (text, colour, mark) in enumerate(lines):
        y = height - 1.1 - number * LINE_INCHES
        margin.text(0.55 if mark else 0.3, y, text, va="center", parse_math=False)
        if mark:
            margin.plot(0.38, y, mark, color=colour, markeredgecolor="black", markersize=9)
    _draw_scale_bar(margin, tally, step)
    for one in (axes, margin):
        one.set_axis_off()
    # Matplotlib would take seconds to resample the photo, so it draws on top of it instead.
    canvas = FigureCanvasAgg(figure)
    picture = np.asarray(canvas.get_renderer().buffer_rgba())
    picture[:] = 255
    marked = draw_marks(photo.resized(PHOTO_INCHES * dots_per_inch), tally)[: len(picture)]
    picture[: len(marked), : marked.shape[1], :3] = marked
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.draw(canvas.get_renderer())
    return picture[..., :3].copy()
