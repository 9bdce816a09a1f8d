"""Share a batch's photos among the machines of a Ray cluster."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

from counting.core.errors import InputError, ModelError
from counting.workflows.crews import QUEUED, WORKER_BYTES, WORKERS_PER_GPU, Crew
from counting.workflows.tasks import Outcome, Task


def _do(task: Task, path: str, device: str) -> Outcome:
    return task.do(path, device)


@contextmanager
def ray_crew(task: Task, photos: int, address: str, device: str | None) -> Iterator[Crew]:
    """On the cluster's GPUs if it has any, unless `device` is "cpu"."""
    try:
        import ray
        from ray import exceptions
    except ModuleNotFoundError as error:
        raise InputError('--ray needs Ray. In the clone, run: pip install ".[ray]"') from error
    if device not in (None, "cpu", "cuda"):
        raise InputError("With --ray, --device is cpu or cuda.")
    try:
        connection = ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise ModelError(f"Could not join the Ray cluster at {address}: {error}") from error
    if (weights := task.options["weights"]) and os.path.exists(weights):
        task = replace(task, options=task.options | {"weights": os.path.abspath(weights)})
    with connection:
        resources = ray.cluster_resources()
        gpus = 0 if device == "cpu" else resources.get("GPU", 0)
        needed = "GPU" if device == "cuda" else "CPU"
        if not resources.get(needed) or resources.get("memory", 0) < WORKER_BYTES:
            raise InputError(
                f"The Ray cluster at {address} has no worker with a {needed} and 2 GB."
            )
        # By default, Ray ends a process after each task on a GPU, and the model with it.
        needs = {"num_gpus": bool(gpus) / WORKERS_PER_GPU, "memory": WORKER_BYTES, "max_calls": 0}
        do, shared = ray.remote(**needs)(_do), ray.put(task)  # type: ignore[call-overload]

        def submit(path: str) -> Future[Outcome]:
            return do.remote(shared, path, "cuda" if gpus else "cpu").future()

        workers = gpus * WORKERS_PER_GPU or resources["CPU"]
        deaths = (
            exceptions.WorkerCrashedError, exceptions.NodeDiedError,
            exceptions.OutOfMemoryError, exceptions.ObjectLostError,
        )  # fmt: skip
        try:
            yield Crew([submit] * min(photos, round(workers * QUEUED)), deaths)
        except exceptions.RayError as error:
            raise ModelError(f"The Ray cluster failed: {getattr(error, 'cause', error)}") from error
