"""The server's temporary folder, which goes however the server ends."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

PREFIX, LOCK = "counting-", ".in-use"
# Its input closes when the server ends, even by `kill -9`.
JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


def _remove_abandoned() -> None:
    """Those of servers that ended with their machine."""
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with contextlib.suppress(Timeout, OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent, ignore_errors=True)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Gradio writes an upload to a temporary file first, so those are made in it too."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=PREFIX) as folder, FileLock(Path(folder, LOCK)):
        janitor = [sys.executable, "-I", "-S", "-c", JANITOR, folder]
        with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True) as watching:
            usual, tempfile.tempdir = tempfile.tempdir, folder
            try:
                yield Path(folder)
            finally:
                tempfile.tempdir = usual
                watching.kill()  # a forked worker may still hold its input open
