"""Share a batch's photos among this machine's cores or GPUs."""

import multiprocessing
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import cv2
import psutil
from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from counting.core.backbones import find_backbone
from counting.core.options import parse_options
from counting.workflows.tasks import Outcome, Task

WORKER_BYTES = 2_000_000_000  # besides its backbone: enough for a 48 MP photo
WORKERS_PER_GPU = 4  # which decode and export while another's networks run
PHOTOS_PER_WORKER = 8  # with fewer, starting it costs more than it saves
QUEUED = 2  # photos that each worker is given at a time, so that it never waits
TRIES = 3
Slot = Callable[[str], Future[Outcome]]  # takes one photo's path at a time


@dataclass(frozen=True)
class Crew:
    slots: Sequence[Slot]
    deaths: tuple[type[Exception], ...] = ()  # what a future raises if its worker has died

    def count(self, photos: dict[str, str]) -> Iterator[tuple[str, Outcome]]:
        """Each photo's outcome, once, as it comes."""
        waiting, free, tries = deque(photos), deque(self.slots), Counter[str]()
        running: dict[Future[Outcome], tuple[str, Slot]] = {}
        while waiting or running:
            while waiting and free:
                name, slot = waiting.popleft(), free.popleft()
                running[slot(photos[name])] = name, slot
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name, slot = running.pop(future)
                free.append(slot)
                if not isinstance(future.exception(), self.deaths):
                    yield name, future.result()
                    continue
                tries[name] += 1
                if tries[name] < TRIES:
                    waiting.appendleft(name)
                else:
                    yield name, "Its worker kept stopping, perhaps for lack of memory."


Hire = Callable[[Task, int], AbstractContextManager[Crew]]  # for a task and so many photos
_assigned: list[Callable[[str], Outcome]] = []  # in a worker, to spare sending it with each photo


def _start_worker(task: Task, device: str, threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    threadpool_limits(threads, "blas")
    _assigned.append(partial(task.do, device=device))


def _do_assigned(path: str) -> Outcome:
    return _assigned[0](path)


def _submit(pool: ProcessPool, path: str) -> Future[Outcome]:
    return pool.schedule(_do_assigned, [path])


def _do_now(task: Task, device: str, path: str) -> Future[Outcome]:
    (done := Future[Outcome]()).set_result(task.do(path, device))
    return done


def plan_workers(task: Task, photos: int, device: str | None, workers: int | None) -> list[str]:
    """Each worker's device."""
    import torch

    from counting.backbones.encoder import choose_device

    chosen, cores = choose_device(device), torch.get_num_threads()
    devices = [str(chosen)]
    if chosen == torch.device("cuda"):
        devices = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    useful = {"cpu": cores, "mps": 1, "cuda": min(cores, WORKERS_PER_GPU * len(devices))}
    backbone = find_backbone(parse_options(**task.options).backbone)
    room = psutil.virtual_memory().available // (WORKER_BYTES + 2 * 10**6 * backbone.megabytes)
    many = workers or min(useful[chosen.type], room, photos // PHOTOS_PER_WORKER)
    return [devices[number % len(devices)] for number in range(max(1, min(many, photos)))]


@contextmanager
def local_crew(task: Task, photos: int, device: str | None, workers: int | None) -> Iterator[Crew]:
    """Processes that share the cores, or else this one alone."""
    import torch

    plan = plan_workers(task, photos, device, workers)
    if len(plan) == 1:
        yield Crew([partial(_do_now, task, plan[0])])
        return
    threads, spawn = (
        max(1, torch.get_num_threads() // len(plan)),
        multiprocessing.get_context("spawn"),
    )
    with ExitStack() as stack:
        pools = {}
        for name, many in Counter(plan).items():
            pool = ProcessPool(many, 0, _start_worker, (task, name, threads), spawn)
            pools[name] = stack.enter_context(pool)
            stack.callback(pool.stop)  # or an interrupted run would wait for its photos
        yield Crew([partial(_submit, pools[name]) for name in plan] * QUEUED, (ProcessExpired,))
