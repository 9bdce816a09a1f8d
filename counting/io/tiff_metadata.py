"""Channel names, pixel size and map position, from OME, ImageJ and GeoTIFF metadata."""

import contextlib
from typing import Any

import tifffile

from counting.core.photo import MapPosition, PixelSize
from counting.core.units import usual_spelling

# Metadata that is missing or malformed is no reason to refuse a picture.
BAD_METADATA = ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError
USER_DEFINED = 32767
GEO_UNITS = {9001: "m", 9002: "ft", 9003: "ft"}
PIXEL_IS_POINT, PROJECTED = 2, 1
WEB_MERCATOR = "EPSG:3857"  # whose metres are true only at the equator


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _ome_pixels(tiff: tifffile.TiffFile, series: int) -> dict[str, Any]:
    return _listed(tifffile.xml2dict(tiff.ome_metadata or "")["OME"]["Image"])[series]["Pixels"]


def stated_channel_names(tiff: tifffile.TiffFile, series: int, many: int) -> list[str]:
    """One for each channel, empty where the file gives none."""
    names: list[Any] = []
    with contextlib.suppress(*BAD_METADATA):
        if tiff.is_ome:
            names = [
                one.get("Name") or one.get("Fluor")
                for one in _listed(_ome_pixels(tiff, series)["Channel"])
            ]
        elif tiff.is_imagej:
            labels = _listed((tiff.imagej_metadata or {})["Labels"])
            names = labels[:many] if len(set(labels)) == many else []
        else:
            items = _listed(
                tifffile.xml2dict(tiff.pages.first.tags[42112].value)["GDALMetadata"]["Item"]
            )
            names = [one["value"] for one in items if one.get("role") == "description"]
    return [str(name or "").strip()[:200] for name in names] if len(names) == many else [""] * many


def map_position(tiff: tifffile.TiffFile) -> MapPosition | None:
    with contextlib.suppress(*BAD_METADATA):
        keys = tiff.geotiff_metadata or {}
        if "ModelTransformation" in keys:
            (a, b, _, c), (d, e, _, f), *_ = keys["ModelTransformation"]
        else:
            (column, row, _, x, y, _), (across, down, *_) = (
                keys["ModelTiepoint"],
                keys["ModelPixelScale"],
            )
            a, b, c, d, e, f = across, 0, x - column * across, 0, -down, y + row * down
        if (
            keys.get("GTRasterTypeGeoKey") == PIXEL_IS_POINT
        ):  # then it names the first pixel's centre
            c, f = c - (a + b) / 2, f - (d + e) / 2
        code = int(
            keys.get("ProjectedCSTypeGeoKey") or keys.get("GeographicTypeGeoKey") or USER_DEFINED
        )
        return MapPosition(
            transform=[a, b, c, d, e, f], crs=None if code == USER_DEFINED else f"EPSG:{code}"
        )
    return None


def pixel_size(tiff: tifffile.TiffFile, series: int) -> PixelSize | None:
    """Never from a resolution in dots per inch alone, which cameras and editors make up."""
    with contextlib.suppress(*BAD_METADATA):
        if tiff.is_ome:
            pixels = _ome_pixels(tiff, series)
            unit = usual_spelling(pixels.get("PhysicalSizeXUnit", "µm"))
            return PixelSize(length=pixels["PhysicalSizeX"], unit=unit) if unit != "pixel" else None
        if tiff.is_imagej:
            unit = usual_spelling((tiff.imagej_metadata or {})["unit"])
            many, length = tiff.pages.first.tags["XResolution"].value
            return (
                PixelSize(length=length / many, unit=unit)
                if unit not in ("pixel", "pixels", "in")
                else None
            )
        keys, position = tiff.geotiff_metadata or {}, map_position(tiff)
        if position and keys["GTModelTypeGeoKey"] == PROJECTED and position.crs != WEB_MERCATOR:
            a, b, _, d, e, _ = position.transform
            unit = GEO_UNITS[int(keys.get("ProjLinearUnitsGeoKey", 9001))]
            return PixelSize(length=abs(a * e - b * d) ** 0.5, unit=unit)
    return None
