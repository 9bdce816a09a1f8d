"""Fetch files from the Hugging Face Hub."""

import io
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from tqdm import tqdm

from counting.core.errors import ModelError, NotOnHubError
from counting.core.progress import Progress, no_progress


def fetch(repo: str, filename: str, progress: Progress = no_progress) -> Path:
    """A Hub file's local path. A cached file is used without asking the network.

    The download has its own thread, so it carries on if `progress` cancels the wait.
    """
    if isinstance(cached := try_to_load_from_cache(repo, filename), str):
        return Path(cached)
    path: Future[Path] = Future()
    meters = []

    class Meter(tqdm):
        def __init__(self, *given: Any, **named: Any) -> None:
            super().__init__(*given, **named | {"file": io.StringIO(), "disable": False})
            meters.append(self)

    def download() -> None:
        try:
            quiet = None if progress is no_progress else Meter
            path.set_result(Path(hf_hub_download(repo, filename, tqdm_class=quiet)))
        except Exception as error:  # the Hub client's transport has its own errors
            path.set_exception(error)

    threading.Thread(target=download, daemon=True).start()
    while not wait([path], 0.25).done:
        done, total = (
            (int(meters[0].n / 1e6), int((meters[0].total or 0) / 1e6)) if meters else (0, 0)
        )
        progress(f"Downloading {repo}" + (f": {done} of {total} MB" if total else ""), done, total)
    if error := path.exception():
        causes = error, error.__cause__
        if any(
            isinstance(one, HfHubHTTPError) and one.response.status_code in (401, 403, 404)
            for one in causes
        ):
            raise NotOnHubError(
                f"The Hub has no {filename} in {repo} that you may read. Check the name, or run `hf auth login`."
            ) from error
        raise ModelError(
            f"Could not download {repo} ({type(error).__name__}). Check the connection to "
            f"huggingface.co, or fetch it with `hf download {repo}`, or choose another model."
        ) from error
    return path.result()
