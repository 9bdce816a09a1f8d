"""Watch a process's resident memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


def _megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


@contextmanager
def watching(pid: int, with_workers: bool = False) -> Iterator[list[float]]:
    """Gives a list that fills with megabytes, sampled every 50 ms."""
    process, samples, stop = psutil.Process(pid), [], threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            while not samples or not stop.wait(0.05):
                samples.append(sum(map(_megabytes, [process, *process.children() * with_workers])))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        stop.set()
        watcher.join()
