"""Find the windows that hold objects too small for their scale."""

import cv2
import numpy as np

from counting.engine.tiles import Window
from counting.methods.refined.maps import Maps
from counting.methods.refined.reader import Reader
from counting.methods.refined.similarity import COLOURS_PER_CELL

CROWDED = 4  # small objects in a window, from which it is looked at more closely
CROWDED_SHARE, FEW_WINDOWS = 0.2, 6  # their least share, in a photo of more windows than so many
FEWEST_SPECKS, SPECK_LIKENESS = 8, 0.4
SPECK_SIDES = 0.17, 0.6  # against the examples'
SPECK_COLOUR = 0.5  # its distance from the examples', as a share of the ground's
LEAST_CONTRAST = 45  # of the examples' colour against the ground's, in 0 to 255
SPECK_SHARE = 0.7  # of all small patches of that colour: where the rest are ragged, it is texture


def _specks(reader: Reader, window: Window) -> np.ndarray:
    """The x and y, in cells, of small round patches of the examples' colour on a ground of another."""
    pixels = reader.view.colours(window).permute(1, 2, 0).cpu().numpy()
    distances = np.linalg.norm(pixels - reader.colour, axis=2)
    ground = np.median(distances)
    alike = (distances < SPECK_COLOUR * ground) & (ground > LEAST_CONTRAST)
    _, _, patches, centres = cv2.connectedComponentsWithStats(alike.view(np.uint8))
    width, height, area = patches[1:, 2:].T
    sides = np.sqrt(area / (np.pi / 4 * reader.shape.prod())) / COLOURS_PER_CELL
    small = sides < SPECK_SIDES[1]
    specks = small & (sides > SPECK_SIDES[0]) & (area > 0.55 * width * height)
    specks &= specks.sum() >= SPECK_SHARE * small.sum()
    return (centres[1:][specks] + 0.5) / COLOURS_PER_CELL


def _has_faint_ones(reader: Reader, window: Window, dots: int) -> bool:
    """The smallest objects give no peak, but show as specks that are somewhat like the examples."""
    if len(specks := _specks(reader, window)) < FEWEST_SPECKS + 2 * dots:
        return False
    columns, rows = (2 * specks).astype(int).T
    likeness = [Maps.unpack(maps).likeness[0, rows, columns] for _, maps in reader.read([window])]
    return any(one.median() > SPECK_LIKENESS for one in likeness)


def crowded_windows(reader: Reader, windows: list[Window], cut: float) -> list[Window]:
    small = reader.view.head.scale.closer_look_below
    share = CROWDED_SHARE if len(reader.view.windows) > FEW_WINDOWS else 0

    def is_crowded(window: Window) -> bool:
        seen = reader.sample([window])
        sides = seen["cells"][seen["peak"] >= 0.8 * cut]
        has_small_dots = np.sum(sides < small) >= max(CROWDED, share * len(sides))
        return has_small_dots or _has_faint_ones(reader, window, len(sides))

    return list(filter(is_crowded, windows))
