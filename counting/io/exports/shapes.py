"""Outlines for other tools: a label mask, an ImageJ ROI set, and GeoJSON."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
import roifile
import shapely
import tifffile

from counting.core.errors import InputError
from counting.core.table import outlines_of, table_of
from counting.core.tally import Tally
from counting.drawing.marks import CLASS_COLOURS
from counting.drawing.masks import label_mask
from counting.io.contents import JobContents


def polygons_of(tally: Tally) -> list[np.ndarray]:
    if tally.objects is None:
        raise InputError(
            "That format needs dots, and this method gives an estimate. Count with Refined."
        )
    return outlines_of(tally)


def mask_tiff(job: JobContents, tally: Tally) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, label_mask(polygons_of(tally), tally.size), compression="zlib")
    return file.getvalue()


def roi_set(job: JobContents, tally: Tally) -> bytes:
    file, polygons, table = io.BytesIO(), polygons_of(tally), table_of(tally)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, name, polygon in zip(table["number"], table["class"], polygons, strict=True):
            roi = roifile.ImagejRoi.frompoints(polygon, name=f"{number} {name}")
            roi.roitype = roifile.ROI_TYPE.POLYGON
            archive.writestr(f"{number:05}.roi", roi.tobytes())
    return file.getvalue()


def _features(tally: Tally) -> list[dict[str, Any]]:
    polygons, position = polygons_of(tally), tally.entry.facts.map_position
    table, features = {name: column.tolist() for name, column in table_of(tally).items()}, []
    for polygon, row in zip(polygons, zip(*table.values(), strict=True), strict=True):
        values = {
            name: one
            for name, one in zip(table, row, strict=True)
            if not (isinstance(one, float) and math.isnan(one))
        }
        colour = CLASS_COLOURS[tally.class_names.index(values["class"])]
        for_qupath = {
            "objectType": "detection",
            "classification": {"name": values["class"], "color": list(bytes.fromhex(colour[1:]))},
            "measurements": {name: one for name, one in values.items() if isinstance(one, float)},
        }
        shape = shapely.orient_polygons(
            shapely.Polygon(position.to_map(polygon) if position else polygon)
        )
        properties = (
            values
            | {"image": tally.entry.name, "unit": tally.unit}
            | ({} if position else for_qupath)
        )
        features.append(
            {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}
        )
    return features


def geojson(job: JobContents, tally: Tally) -> bytes:
    """In map coordinates if the photo has them, and otherwise in its pixels."""
    collection: dict[str, Any] = {
        "type": "FeatureCollection",
        "notes": tally.notes,
        "features": _features(tally),
    }
    if (position := tally.entry.facts.map_position) and position.crs:
        name = f"urn:ogc:def:crs:{position.crs.replace(':', '::')}"
        collection["crs"] = {"type": "name", "properties": {"name": name}}
    return json.dumps(collection).encode()
