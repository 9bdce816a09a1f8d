"""The counting methods.

A method is a module with `count(photo, request, bench) -> Result` and an entry in `METHODS`.
"""

from dataclasses import dataclass

from counting.errors import InputError


@dataclass(frozen=True)
class Method:
    title: str
    options: tuple[str, ...]  # what it honours besides a region; anything else is an InputError


METHODS = {
    "refined": Method(
        "Refined",
        ("boxes", "classes", "negatives", "exemplars", "sensitivity", "find_examples", "weights"),
    ),
    "countingdino": Method("CountingDINO", ("boxes", "k", "ellipse", "threshold")),
    "countformer": Method("CountFormer", ("fixed_scale", "weights")),
}


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]
