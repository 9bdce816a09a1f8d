"""Values of any depth to 0-255, by a range that stray pixels cannot set."""

import cv2
import numpy as np

WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)  # unit floats, then 8 to 16-bit sensors
FILTERED_VALUES, SAMPLED_VALUES = 20_000_000, 2_000_000
CLEAR = 8  # times the noise: what stands out by more is an object
STRIP_ROWS = 512
SPECK_SHARE = 0.001  # of the pixels, which may be far brighter than the rest and not set the range
Range = tuple[float, float]


def _valid(values: np.ndarray, no_data: float | None) -> np.ndarray:
    return np.isfinite(values) & (values != no_data)


def _to_white_level(low: float, high: float) -> Range:
    """From zero to the smallest usual white level that holds the values, if they use it well."""
    white = next((level for level in WHITE_LEVELS if high <= level * 1.05), 0)
    if low == high:
        return 0, white or high
    return (0, white) if low >= -0.05 * white and high - low > white / 8 > 0 else (low, high)


def find_range(plane: np.ndarray, no_data: float | None = None) -> Range:
    """Black and white for (height, width) or (height, width, channels) values."""
    # Whole bands of rows, so that the filter below sees true neighbours.
    bands = plane.size // FILTERED_VALUES + 1
    rows = plane[np.arange(len(plane)) // 16 % bands == 0].astype(np.float32)
    valid = _valid(rows, no_data)
    if not valid.any():
        return 0, 1
    step = rows.size // SAMPLED_VALUES * 12 + 1
    if not valid.all():
        rows[~valid] = np.median(rows[valid][::step])
    filtered = cv2.medianBlur(rows, 5).reshape(rows.shape)  # without hot pixels and burnt lines
    calm, sample = filtered[valid][::step], rows[valid][::step]
    low, ground, bright, high = np.quantile(calm, [1e-4, 0.5, 1 - SPECK_SHARE, 1 - 1e-4]).tolist()
    noise = float(np.median(np.abs(sample - calm)))
    if bright - ground <= CLEAR * noise:  # objects are rare, if there are any
        high = float(filtered.max())
    elif high - ground > 4 * (bright - ground):  # a speck outshines the objects
        high = 2 * bright - ground
    # The filter dulls true peaks and noise a little: take back what lies near its range.
    span = max(high - low, 6 * noise)
    near = np.quantile(sample[(sample >= low - span) & (sample <= high + span)], [1e-4, 1 - 1e-4])
    low, high = min(low, float(near[0])), max(high, float(near[1]))
    return _to_white_level(*((low, high) if low < high else (float(rows.min()), float(rows.max()))))


def first_rules_range(samples: np.ndarray) -> Range:
    """The range that projects of format 1 were shown with."""
    values = samples.ravel()[:: samples.size // 2_000_000 * 12 + 1]
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = np.quantile(values, [1e-4, 1 - 1e-4]).tolist()
    if low == high:
        whole = np.nan_to_num(samples, posinf=0, neginf=0)
        low, high = float(whole.min()), float(whole.max())
    return _to_white_level(low, high)


def to_bytes(
    values: np.ndarray, span: Range, no_data: float | None = None, blank: float | None = None
) -> np.ndarray:
    """Scaled in strips, to spare memory. Missing values become `blank`, or else black."""
    (low, high), scaled = span, np.empty(values.shape, np.uint8)
    for top in range(0, len(values), STRIP_ROWS):
        strip = values[top : top + STRIP_ROWS].astype(np.float32)
        strip[~_valid(strip, no_data)] = low if blank is None else blank
        strip -= low
        strip *= 255 / (high - low or 1)
        scaled[top : top + STRIP_ROWS] = strip.round(out=strip).clip(0, 255, out=strip)
    return scaled
