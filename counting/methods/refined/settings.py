"""What a head's weights were made for. Each file carries its own copy, and takes what it lacks from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """How a photo is shown to the backbone. Lengths are in feature cells."""

    object_cells: float = 3.3  # an object's side in a small photo
    fewest_object_cells: float = 2.0  # and in a large one
    affordable_cells: int = 1300  # in the largest photo that counts as small
    one_window_cells: int = 900
    window: int = 24
    overlap: int = 3
    small_window: int | None = 20  # in a large photo of short objects, with a cell less overlap
    eight_bit: bool = True  # the backbone on a CPU; the head is then bfloat16 if it can be
    skips_bare_ground: bool = True
    seeks_look_alikes: bool = True  # as candidates, where the head gives no peak
    settles: bool = True  # borrowed examples are joined by the photo's own clearest objects
    size_ratio: float | None = 2.5  # boxes that differ by more are counted at separate scales
    two_looks_cells: int = 2500  # in the largest photo that is read on two grids, for steadiness
    weighs_rivals: bool = True  # "not these" are sought in turn, and take the objects that they fit
    closer_look_below: float = 1.4  # objects of a smaller side are counted again, enlarged

    def looks_twice(self, cells: float, borrows: bool) -> bool:
        """Borrowed boxes give no evidence for the lower cut that two looks need."""
        return cells <= self.two_looks_cells and not borrows


@dataclass(frozen=True)
class Thresholds:
    """How peaks become dots."""

    faintest: float = 0.004  # the height of confidence 0
    usual_cut: float = 0.22  # of confidence 0.5
    clutter_gain: float = 0.17  # added to the cut if every peak is weak
    clearest: float = 0.85  # of confidence 1
    lowest_cut: float = 0.16
    boxed_share: float = 0.6  # the cut is at most this share of the boxed objects' height
    one_look_gain: float = 1.05  # times the cut
    two_looks_gain: float = 0.9  # averaging has already lowered the stray peaks
    likeness_share: float = 0.0  # of the usual likeness, below which a dot loses confidence
    border_gain: float = 3.0  # times the height of a peak at the photo's very edge
    shadow_loss: float = 0.7  # from its log, for each unit that peaks close by are higher
    clash: float = 0.3  # two dots closer than this share of their object's side are one object
