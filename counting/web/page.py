"""The page as one Gradio component. Its state lives in the browser; see static/main.js."""

import json
import os
from dataclasses import asdict
from typing import Any

import gradio as gr

from counting.core import limits
from counting.core.backbones import BACKBONES
from counting.core.methods import METHODS
from counting.core.options import LEVELS
from counting.core.outlines import SHAPE_POWERS
from counting.core.record import Entry, JobRecord
from counting.core.reliability import DOUBT_WIDTH, FEWEST_OBJECTS, MOST_DOUBT, UNSEEN
from counting.core.resources import EXAMPLES
from counting.core.tally import SURE
from counting.core.units import AREA_UNITS, METRES
from counting.drawing.density import UNIT_AREA, colour_table
from counting.drawing.marks import CLASS_COLOURS, NEGATIVE_COLOUR
from counting.io.images import SUFFIXES
from counting.io.text import read_json
from counting.methods.countingdino import TILE_CELLS
from counting.web.actions import PREVIEW_SIDE
from counting.web.routes import STATIC
from counting.web.shares import DAYS
from counting.web.uploads import LIFETIME, MAX_UPLOAD_BYTES

LOADER = """
const root = window.gradio_config.root.replace(/\\/$/, "");
import(`${root}/counting/static/main.js`).then((page) => page.start(element, root, props.config));
"""


def page_config(
    gigaflops_per_second: float, durable_links: bool, groups_questions: bool = False
) -> dict[str, Any]:
    """What the JavaScript needs to know, so that each fact is stated once, in Python."""
    return {
        "methods": {
            name: asdict(one) | {
                "needsBoxes": one.needs_boxes,
                "givesDots": one.gives_dots,
                "tellsKindsApart": one.tells_kinds_apart,
            }
            for name, one in METHODS.items()
        },
        "backbones": {
            name: {"gigaflops": one.gigaflops(TILE_CELLS**2), "licence": one.licence}
            for name, one in BACKBONES.items()
        },
        "groupsQuestions": groups_questions,
        "space": os.environ.get("SPACE_ID"),
        "levels": list(LEVELS),
        "blankJob": JobRecord(photos=[Entry(id="blank", file="blank")]).model_dump(),
        "speed": gigaflops_per_second,
        "examples": read_json(EXAMPLES / "examples.json"),
        "pictureEndings": sorted(SUFFIXES),
        "colourTable": colour_table().tolist(),
        "classColours": CLASS_COLOURS,
        "negativeColour": NEGATIVE_COLOUR,
        "unitArea": UNIT_AREA,
        "sure": SURE,
        "doubt": {"width": DOUBT_WIDTH, "unseen": UNSEEN, "fewest": FEWEST_OBJECTS, "most": MOST_DOUBT},
        "shapePowers": SHAPE_POWERS,
        "metres": METRES,
        "areaUnits": AREA_UNITS,
        "previewSide": PREVIEW_SIDE,
        "uploadMinutes": LIFETIME // 60,
        "links": {"days": DAYS, "durable": durable_links},
        "limits": {
            "boxes": limits.MAX_BOXES,
            "classes": limits.MAX_CLASSES,
            "className": limits.MAX_CLASS_NAME,
            "panels": limits.MAX_PANELS,
            "corners": limits.MAX_REGION_CORNERS,
            "regions": limits.MAX_NAMED_REGIONS,
            "circleCorners": limits.CIRCLE_CORNERS,
            "photos": limits.MAX_PHOTOS,
            "pixels": limits.MAX_PIXELS,
            "bytes": MAX_UPLOAD_BYTES,
        },
    }  # fmt: skip


def add_page(config: dict[str, Any]) -> None:
    gr.HTML(
        html_template=(STATIC / "page.html").read_text("utf-8"),
        js_on_load=LOADER,
        apply_default_css=False,
        config=json.dumps(config),
    )
