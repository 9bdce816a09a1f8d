"""Which frames of a stack, series or animation make the picture."""

from typing import Literal

from counting.core.errors import InputError
from counting.core.photo import Frame

FrameKind = Literal["slice", "time point", "frame"]


def choose_frames(asked: Frame | None, frames: int, kind: FrameKind) -> tuple[range, list[str]]:
    """The indices whose maximum is the picture, and a note if there was a choice."""
    frame = asked or ("max" if kind == "slice" else 1)
    if frame == "max":
        note = f"The file holds {frames} {kind}s; their maximum projection was used."
        return range(frames), [note] * (frames > 1)
    if frame > frames:
        raise InputError(f"It has no {kind} {frame}: it holds {frames}.")
    note = f"The file holds {frames} {kind}s; {kind} {frame} was used."
    return range(frame - 1, frame), [note] * (frames > 1)
