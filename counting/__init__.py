"""Count anything in a photo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from counting.errors import CountingError, InputError, ModelError

if TYPE_CHECKING:
    from counting.counter import Counter, count
    from counting.exemplars import Exemplars
    from counting.result import Result

__version__ = "0.1.0"
__all__ = ["Counter", "CountingError", "Exemplars", "InputError", "ModelError", "Result", "count"]

# Imported on first use, because torch takes seconds and `counting --help` needs none of it.
_HOMES = {"Counter": "counter", "count": "counter", "Exemplars": "exemplars", "Result": "result"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'counting' has no attribute {name!r}")
    return getattr(import_module(f"counting.{_HOMES[name]}"), name)
