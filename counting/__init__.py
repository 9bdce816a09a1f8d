"""Count anything in a photo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from counting.core.errors import CountingError, InputError, ModelError

if TYPE_CHECKING:
    from counting.counter import Counter, count
    from counting.exemplars import Exemplars
    from counting.job import Job, open  # noqa: F401
    from counting.result import Result

__version__ = "0.4.0"
# `open` is left out, so that `from counting import *` does not hide the built-in.
__all__ = [
    "Counter", "CountingError", "Exemplars", "InputError", "Job", "ModelError", "Result", "count",
]  # fmt: skip

# Imported on first use, because torch takes seconds and `counting --help` needs none of it.
_HOMES = {
    "Counter": "counter", "count": "counter", "Exemplars": "exemplars",
    "Job": "job", "open": "job", "Result": "result",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'counting' has no attribute {name!r}")
    return getattr(import_module(f"counting.{_HOMES[name]}"), name)
