"""What each counting method needs and gives. Other code asks these facts, never a method's name."""

from dataclasses import dataclass

from counting.core.errors import InputError

DOT_OPTIONS = ("sensitivity", "added", "removed", "moved", "learn", "exclude_edges", "filters")


@dataclass(frozen=True)
class Method:
    title: str
    summary: str
    module: str  # holds the functions that methods/dispatch.py calls
    options: tuple[str, ...]  # what it honours besides those that every method does

    @property
    def needs_boxes(self) -> bool:
        return "boxes" in self.options

    @property
    def gives_dots(self) -> bool:
        """Otherwise it gives a density, whose sum is the count."""
        return "added" in self.options

    @property
    def tells_kinds_apart(self) -> bool:
        return "classes" in self.options

    @property
    def is_trained(self) -> bool:
        """Its weights then decide the backbone."""
        return "weights" in self.options


METHODS = {
    "refined": Method(
        "Refined",
        "The most accurate: a dot on each object.",
        "counting.methods.refined.method",
        ("boxes", "classes", "negatives", "exemplars", "find_examples", "weights", *DOT_OPTIONS),
    ),
    "countingdino": Method(
        "CountingDINO",
        "The paper's training-free estimate from your boxes.",
        "counting.methods.countingdino",
        ("boxes", "backbone", "k", "ellipse", "threshold"),
    ),
    "countformer": Method(
        "CountFormer",
        "No boxes: an estimate of whatever repeats most. It is often far off in a busy scene.",
        "counting.methods.countformer.method",
        ("fixed_scale", "weights"),
    ),
}
DEFAULT_METHOD = next(iter(METHODS))


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]
