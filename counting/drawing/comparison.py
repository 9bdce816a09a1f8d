"""A comparison's panels as one figure."""

import io
import math
import textwrap

from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from counting.core.errors import InputError
from counting.core.photo import Photo
from counting.core.tally import Tally
from counting.drawing.density import COLOUR_MAP, OPACITY, per_unit_area


def caption(panel: Tally) -> str:
    truth = panel.entry.true_count
    error = "" if truth is None else f" (error {round(panel.count - truth, 1):+g})"
    return f"{round(panel.count, 1):g}{error} in {panel.seconds:.2f} s"


def comparison_figure(
    photo: Photo, panels: list[Tally], raw: bool = False, kind: str = "png"
) -> bytes:
    """The panels on one colour scale, in objects per area of the photo."""
    if not panels:
        raise InputError("There is no comparison to save yet.")
    width, height = photo.size
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    inches = 4.6 * columns + 1, (4.4 * min(height / width, 2) + 0.7) * rows + 0.5
    figure = Figure(inches, dpi=130, layout="constrained")
    figure.suptitle(f"Density {'before' if raw else 'after'} the threshold")
    highest = max((per_unit_area(one, True).max() for one in panels if one.is_counted), default=0)
    scale, pixels = PowerNorm(0.5, 0, highest or 1), photo.reduced(700)
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(pixels, extent=(0, width, height, 0))
        if panel.is_counted:
            left, top, right, bottom = panel.extent
            placing = {"extent": (left, right, bottom, top), "interpolation": "bilinear"}
            axes.imshow(per_unit_area(panel, raw), COLOUR_MAP, scale, alpha=OPACITY, **placing)  # type: ignore[arg-type]
        else:
            reason = textwrap.fill(panel.entry.error or "Not counted", 48, max_lines=8)
            style = {"ha": "center", "va": "center", "backgroundcolor": "white"}
            axes.text(width / 2, height / 2, reason, style, parse_math=False)
        detail = caption(panel) if panel.is_counted else "no count"
        axes.set_title(f"{panel.record.settings.title}\n{detail}", fontsize=10, parse_math=False)
        axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    label = "objects per 100 x 100 px"
    figure.colorbar(ScalarMappable(scale, COLOUR_MAP), ax=figure.axes, label=label, shrink=0.8)
    file = io.BytesIO()
    figure.savefig(file, format=kind)
    return file.getvalue()
