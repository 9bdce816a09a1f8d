"""Units of length."""

from counting.core.errors import InputError
from counting.core.photo import PixelSize

METRES = {
    "Å": 1e-10,
    "nm": 1e-9,
    "µm": 1e-6,
    "mm": 1e-3,
    "cm": 1e-2,
    "in": 0.0254,
    "ft": 0.3048,
    "m": 1,
    "km": 1e3,
}
SPELLINGS = {
    "um": "µm", "μm": "µm", "\\u00b5m": "µm", "micron": "µm", "microns": "µm", "micrometer": "µm",
    "nanometer": "nm", "millimeter": "mm", "meter": "m", "metre": "m", "inch": "in", "pixel": "px", "pixels": "px",
}  # fmt: skip


def usual_spelling(unit: str) -> str:
    return SPELLINGS.get(unit.strip().lower(), unit.strip())


def pixel_size_in(
    unit: str | None, length: float | None, stated: PixelSize | None
) -> PixelSize | None:
    """From a unit and a length, of which the file's `stated` size may supply one. None if neither is given."""
    if unit is None:
        if length is not None and not stated:
            raise InputError("Give the pixel size's unit too, such as µm or mm.")
        return PixelSize(length=length, unit=stated.unit) if length and stated else None
    wanted = PixelSize(length=length or 1, unit=usual_spelling(unit) or "px")
    if length or wanted.unit == "px":
        return wanted
    if not (ratio := length_ratio(stated, wanted)):
        raise InputError(
            f"The photo does not say how many {wanted.unit} a pixel is. Give its pixel size too."
        )
    return wanted.changed(length=ratio)


def length_ratio(first: PixelSize | None, second: PixelSize | None) -> float | None:
    """How many times as long the first is, if both are known in units that compare."""
    if not first or not second or not {first.unit, second.unit} <= METRES.keys():
        return None
    return first.length * METRES[first.unit] / (second.length * METRES[second.unit])


# A count per area is spoken of in a larger unit than the objects are measured in.
AREA_UNITS = {"nm": "µm", "µm": "mm", "mm": "cm", "cm": "m"}


def area_unit(unit: str) -> tuple[str, float]:
    """The one to give a count per area in, and the squares of `unit` in one of its squares."""
    larger = AREA_UNITS.get(unit, unit)
    return larger, (METRES[larger] / METRES[unit]) ** 2 if larger != unit else 1


def per_area_in_words(per_square_unit: float, unit: str) -> str:
    larger, factor = area_unit(unit)
    return f"{float(f'{per_square_unit * factor:.4g}'):,.10g} per {larger}²"
