"""Publish the app as a Hugging Face Space."""

import shutil
import tempfile
import time
from collections import deque
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware, Volume, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from counting.core.errors import CountingError, InputError
from counting.core.resources import BUNDLE, EXAMPLES, PACKAGE

DATA_MOUNT = "/data"
ZERO_GPU = "zero-a10g"
BUILD_SECONDS, NOTICE_SECONDS = 3600, 120
NOT_NEEDED = shutil.ignore_patterns(
    ".*", "__pycache__", "bundle", "cli", "__main__.py", "workflows", "evaluation", "training"
)


def stage(folder: Path) -> None:
    """Copy only what the app needs, with Space.md as the Space's README."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Stage in a new folder.")
    shutil.copytree(PACKAGE, folder / "counting", ignore=NOT_NEEDED)
    shutil.copytree(EXAMPLES, folder / "assets" / "examples", ignore=NOT_NEEDED)
    for name in ("app.py", "requirements.txt", "LICENSE"):
        shutil.copy(BUNDLE / name, folder)
    shutil.copy(BUNDLE / "Space.md", folder / "README.md")


def _check(space: str, hardware: str | None, bucket: str | None) -> None:
    for name in filter(None, (space, bucket)):
        try:
            validate_repo_id(name)
        except HFValidationError as error:
            raise InputError(str(error)) from error
        if "/" not in name:
            raise InputError(f"Name {name} with its owner, as USER/{name}.")
    if hardware not in (None, *(choices := [choice.value for choice in SpaceHardware])):
        raise InputError(f"Unknown hardware {hardware!r}. Choose one of: {', '.join(choices)}.")
    if not get_token():
        raise InputError(
            "There is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN to one with write access."
        )


def _await_new_build(api: HfApi, space: str, commit: str) -> None:
    """For a moment after an upload, a Space still reports how its last build ended."""
    for _ in range(NOTICE_SECONDS):
        runtime = api.get_space_runtime(space)
        if (
            runtime.raw.get("sha") == commit
            or "BUILDING" in runtime.stage
            or "STARTING" in runtime.stage
        ):
            return
        time.sleep(1)


def _publish(
    api: HfApi, space: str, hardware: str | None, private: bool, bucket: str | None
) -> str:
    existed = api.repo_exists(space, repo_type="space")
    chosen = SpaceHardware(hardware or ZERO_GPU) if hardware or not existed else None
    if existed:
        files = api.list_repo_files(space, repo_type="space")
        if "counting/web/app.py" not in files and set(files) - {".gitattributes", "README.md"}:
            raise InputError(f"{space} already holds another app. Choose another name.")
    link = api.create_repo(
        space,
        repo_type="space",
        space_sdk="gradio",
        space_hardware=chosen,
        private=private,
        exist_ok=True,
    )
    # Creating changes nothing about a Space that exists.
    if existed and private:
        api.update_repo_settings(space, repo_type="space", private=True)
    if existed and chosen:
        api.request_space_hardware(space, chosen)
    if bucket:
        api.create_bucket(bucket, private=True, exist_ok=True)
        if not api.bucket_info(bucket).private:
            raise InputError(
                f"The bucket {bucket} is public, so anyone could list the shared photos. Use a private one."
            )
        others = [
            one
            for one in api.get_space_runtime(space).volumes or ()
            if one.mount_path != DATA_MOUNT
        ]
        api.set_space_volumes(
            space, [*others, Volume(type="bucket", source=bucket, mount_path=DATA_MOUNT)]
        )
        api.add_space_variable(space, "COUNTING_DATA_DIR", DATA_MOUNT)
    with tempfile.TemporaryDirectory() as folder:
        stage(Path(folder))
        outdated = ["counting/*", "assets/*"]
        commit = api.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=folder,
            delete_patterns=outdated,
            commit_message="Deploy Counting",
        )
    if existed:
        _await_new_build(api, space, commit.oid)
    runtime = api.wait_for_space(space, timeout=BUILD_SECONDS)
    if runtime.stage != "RUNNING":
        reason = runtime.raw.get("errorMessage") or " ".join(
            deque(api.fetch_space_logs(space, build=runtime.stage == "BUILD_ERROR"), 20)
        )
        raise CountingError(f"The Space stopped at {runtime.stage}: {reason} See {link}")
    return str(link)


def deploy(
    space: str, hardware: str | None = None, private: bool = False, bucket: str | None = None
) -> str:
    """Upload, wait for the build, and return the Space's address. A new one gets ZeroGPU unless named."""
    _check(space, hardware, bucket)
    try:
        return _publish(HfApi(), space, hardware, private, bucket)
    except CountingError:
        raise
    except HfHubHTTPError as error:
        reason = error.server_message or error.response.reason_phrase
        if error.response.status_code == 402:
            raise CountingError(
                f"The Hub wants a paid plan for this (402: {reason}). A free account that is verified and over "
                f"30 days old may host two Spaces, on ZeroGPU ({ZERO_GPU}) only."
            ) from error
        raise CountingError(
            f"The Hub refused ({error.response.status_code}: {reason}). "
            f"Check that the token may write to {space}, and that the account may use that hardware."
        ) from error
    except Exception as error:  # the Hub client's transport has its own errors
        raise CountingError(
            f"Could not deploy to {space}: {error}. Check the connection and run this again."
        ) from error
