"""Units of length."""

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
    "nanometer": "nm", "millimeter": "mm", "meter": "m", "metre": "m", "inch": "in",
}  # fmt: skip


def usual_spelling(unit: str) -> str:
    return SPELLINGS.get(unit.strip().lower(), unit.strip())


def length_ratio(first: PixelSize | None, second: PixelSize | None) -> float | None:
    """How many times as long the first is, if both are known in units that compare."""
    if not first or not second or not {first.unit, second.unit} <= METRES.keys():
        return None
    return first.length * METRES[first.unit] / (second.length * METRES[second.unit])
