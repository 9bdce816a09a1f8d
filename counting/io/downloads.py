"""Fetch files from the Hugging Face Hub."""

import contextlib
import io
import threading
import zipfile
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from counting.core.backbones import find_backbone
from counting.core.errors import ModelError, NotOnHubError
from counting.core.progress import Progress, no_progress

BACKBONE_FILES = "model.safetensors", "pytorch_model.bin"  # in the order that timm tries them


def _is_whole(path: Path) -> bool:
    """Both formats say how long they are, except the pickles of torch before 1.6."""
    try:
        if path.suffix == ".safetensors":
            return bool(safe_open(path, "np"))
        with path.open("rb") as file:
            return file.read(1) == b"\x80" or zipfile.is_zipfile(file)
    except (OSError, SafetensorError):
        return False


def _download(repo: str, filename: str, again: bool, progress: Progress) -> Path:
    """It has its own thread, so it carries on if `progress` cancels the wait."""
    path: Future[Path] = Future()
    meters = []

    class Meter(tqdm):
        def __init__(self, *given: Any, **named: Any) -> None:
            super().__init__(*given, **named | {"file": io.StringIO(), "disable": False})
            meters.append(self)

    def download() -> None:
        try:
            quiet = None if progress is no_progress else Meter
            path.set_result(
                Path(hf_hub_download(repo, filename, force_download=again, tqdm_class=quiet))
            )
        except Exception as error:  # the Hub client's transport has its own errors
            path.set_exception(error)

    threading.Thread(target=download, daemon=True).start()
    while not wait([path], 0.25).done:
        done, total = (
            (int(meters[0].n / 1e6), int((meters[0].total or 0) / 1e6)) if meters else (0, 0)
        )
        progress(f"Downloading {repo}" + (f": {done} of {total} MB" if total else ""), done, total)
    if not (error := path.exception()):
        return path.result()
    if any(
        isinstance(one, HfHubHTTPError) and one.response.status_code in (401, 403, 404)
        for one in (error, error.__cause__)
    ):
        raise NotOnHubError(
            f"The Hub has no weights in {repo} that may be read from here. Check the name, or run `hf auth login`."
        ) from error
    raise ModelError(
        f"Could not download {repo}. Check the connection to huggingface.co, "
        f"or fetch it with `hf download {repo}`, or choose another model."
    ) from error


def fetch(repo: str, *filenames: str, progress: Progress = no_progress) -> Path:
    """The local path of the first of these weights that the repository has.

    A cached file is used without asking the network, unless it has been cut short.
    """
    for filename in filenames:
        if isinstance(cached := try_to_load_from_cache(repo, filename), str):
            return (
                Path(cached)
                if _is_whole(Path(cached))
                else _download(repo, filename, True, progress)
            )
    for filename in filenames[:-1]:
        with contextlib.suppress(NotOnHubError):
            return _download(repo, filename, False, progress)
    return _download(repo, filenames[-1], False, progress)


def fetch_backbone(name: str, progress: Progress = no_progress) -> Path:
    return fetch(find_backbone(name).repo, *BACKBONE_FILES, progress=progress)
