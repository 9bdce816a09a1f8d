"""How slow work reports on itself."""

from collections.abc import Callable

# Told (what is being done, steps done, steps in all or 0). An exception raised in it stops the work.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass
