"""Fetch files from the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from counting.errors import ModelError


def cached_file(repo: str, filename: str) -> Path | None:
    path = try_to_load_from_cache(repo, filename)
    return Path(path) if isinstance(path, str) else None


def fetch(repo: str, filename: str) -> Path:
    """A Hub file's local path. A cached file is used without asking the network."""
    try:
        return cached_file(repo, filename) or Path(hf_hub_download(repo, filename))
    except Exception as error:
        raise ModelError(
            f"Could not download {repo} ({type(error).__name__}). Check the connection to "
            f"huggingface.co, or fetch it with `hf download {repo}`, or choose another model."
        ) from error
