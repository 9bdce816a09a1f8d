"""How slow work reports on itself."""

from collections.abc import Callable

LOOKING = "Looking at the photo"  # how the stage of a count's main work begins
WAITING_FOR_GPU = "Waiting for a GPU"
# Told (what is being done, steps done, steps in all or 0). An exception raised in it stops the work.
Progress = Callable[[str, int, int], None]
# Told the x and y of some objects, as soon as a part of the photo has been looked at.
Preview = Callable[[list[list[float]]], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass
