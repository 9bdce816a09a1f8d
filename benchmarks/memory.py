"""Watch a process's resident memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def watching(pid: int) -> Iterator[list[float]]:
    """Gives a list that fills with megabytes, sampled every 20 ms."""
    process, samples, stop = psutil.Process(pid), [], threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            while not samples or not stop.wait(0.02):
                samples.append(process.memory_info().rss / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        stop.set()
        watcher.join()
