"""What is done with each photo of a batch, in whichever process or machine takes it."""

import gc
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import counting
from counting.core.errors import FailedOnPhotoError, InputError, ModelError
from counting.core.options import parse_options
from counting.engine.weight_files import digest_for
from counting.io.exports.spreadsheets import Row, photo_row

if TYPE_CHECKING:
    from counting.counter import Counter

FEATURE_BYTES = 100_000_000  # each photo is counted once, so little is worth caching


class Counted(NamedTuple):
    summary: Row  # for the journal
    whole: Row  # with the dots
    exports: list[bytes]


Outcome = Counted | str | ModelError  # or why this photo failed, or what must stop the batch


def make_counter(device: str | None) -> "Counter":
    # Searching torch's modules for garbage, as they load and again at exit, would take a second.
    gc.disable()
    from counting.counter import Counter
    from counting.engine.runtime import Runtime

    gc.freeze()
    gc.enable()
    return Counter(runtime=Runtime(device, FEATURE_BYTES))


_process_counter = cache(make_counter)


@dataclass(frozen=True)
class Task:
    options: dict[str, Any]  # of `count`
    formats: list[str]
    weights: str | None  # their digest
    version: str

    @classmethod
    def of(cls, options: dict[str, Any], formats: list[str]) -> "Task":
        return cls(options, formats, digest_for(parse_options(**options)), counting.__version__)

    def do(self, path: str, device: str | None) -> Outcome:
        try:
            self._check_installation()
            result = _process_counter(device).count(path, **self.options)
            exports = [result.exported(ending) for ending in self.formats]
            return Counted(photo_row(result), result.to_dict(), exports)
        except (InputError, FailedOnPhotoError) as error:
            return str(error)
        except ModelError as error:
            return error

    def _check_installation(self) -> None:
        try:
            here = Task.of(self.options, self.formats)
        except InputError as error:
            raise ModelError(f"On a worker: {error}") from error
        if (here.weights, here.version) != (self.weights, self.version):
            raise ModelError(
                f"A worker has other weights, or another Counting ({here.version}), "
                "than this run began with."
            )
