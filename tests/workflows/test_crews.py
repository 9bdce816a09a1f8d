"""Real worker processes, and a real Ray cluster on this machine."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import suppress

import pandas
import psutil
import pytest
import torch
from huggingface_hub.constants import HF_HOME

import counting
from benchmarks.harness import ROOT
from counting.cli import main
from counting.workflows.crews import Crew, plan_workers
from counting.workflows.tasks import Task
from tests.support import as_argument, blocks, rows_of, trays

COUNTS = range(3, 27)
FORMATS = "--format=jpg", "--format=csv"


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    paths, scenes = trays(tmp_path_factory.mktemp("photos"), COUNTS, "{:02}.png")
    (paths[0].parent / "07.png").write_bytes(b"not a picture")
    boxes = [f"--box={as_argument(box)}" for box in scenes[0].examples()]
    return ["count", str(paths[0].parent), *boxes, *FORMATS]


@pytest.fixture(scope="module")
def alone(arguments, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    assert main([*arguments, "--out", str(out), "--workers=1"]) == 1
    return out


def start(arguments, out, *more):
    """The command, once it has counted a few photos."""
    command = [sys.executable, "-m", "counting", *arguments, "--out", out, *more]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while len(list(out.glob("*.jpg"))) < 3:
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)
    return process


def workers_of(process):
    return [one for one in process.children() if "spawn_main" in " ".join(one.cmdline())]


def assert_counted_once_and_alike(out, alone):
    lines = (out / "journal.jsonl").read_text().splitlines()[1:]
    assert sorted(json.loads(line)[0] for line in lines) == [f"{n:02}.png" for n in range(24)]
    assert sorted(os.listdir(out)) == sorted(os.listdir(alone))
    assert rows_of(out / "counts.csv") == rows_of(alone / "counts.csv")
    for path in alone.glob("*.png.csv"):  # another number of threads rounds differently
        ours, theirs = (
            pandas.read_csv(one)[["x", "y", "diameter"]] for one in (out / path.name, path)
        )
        pandas.testing.assert_frame_equal(ours, theirs, atol=0.5)


def test_a_killed_worker_costs_no_photo(arguments, alone, tmp_path):
    process = start(arguments, tmp_path, "--workers=2")
    first, _ = workers_of(process)
    first.kill()
    printed = [line.split(":")[0] for line in process.communicate()[0].splitlines()]
    assert printed == [f"{number:02}.png" for number in range(24)]
    assert_counted_once_and_alike(tmp_path, alone)
    found = [row["count"] for row in rows_of(tmp_path / "counts.csv")]
    assert found == [str(many) * (many != COUNTS[7]) for many in COUNTS]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_resumes(arguments, alone, tmp_path, how):
    process = start(arguments, tmp_path, "--workers=2")
    workers = workers_of(process)
    process.send_signal(how)
    assert (
        "Traceback" not in process.communicate(timeout=60)[1]
    )  # they hold its pipes till they end
    assert len(workers) == 2
    main([*arguments, "--out", str(tmp_path), "--workers=1"])
    assert rows_of(tmp_path / "counts.csv") == rows_of(alone / "counts.csv")


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """A head with no cores, and two workers."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps to loopback, on Linux too
    from ray.cluster_utils import Cluster

    # Without this file, the head asks cloud providers' metadata services where it is.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("max_workers: 2")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HF_HOME", HF_HOME)
    usual = {"object_store_memory": 10**8, "memory": 4 * 10**9}
    quick = {
        "health_check_initial_delay_ms": 0,
        "health_check_period_ms": 500,
        "worker_niceness": 0,
    }
    nodes = Cluster()
    nodes.add_node(num_cpus=0, include_dashboard=False, _system_config=quick, **usual)
    nodes.workers = [nodes.add_node(num_cpus=1, **usual) for _ in range(2)]
    yield nodes
    nodes.shutdown()


def test_a_ray_cluster_survives_the_loss_of_a_machine(arguments, alone, cluster, tmp_path):
    process = start(arguments, tmp_path, "--ray", cluster.address)
    machine = psutil.Process(cluster.workers[0].all_processes["raylet"][0].process.pid)
    its_processes = [machine, *machine.children(recursive=True)]
    assert max(one.memory_info().rss for one in its_processes) > 3 * 10**8  # it holds a model
    for one in its_processes:
        with suppress(psutil.NoSuchProcess):
            one.kill()
    assert not (tmp_path / "counts.csv").exists()
    errors = process.communicate(timeout=240)[1]
    assert (process.returncode, "Traceback" in errors) == (1, False)  # for the damaged photo
    assert_counted_once_and_alike(tmp_path, alone)


def test_the_manuals_example_runs_on_a_cluster(cluster, coin_result, coins, tmp_path):
    coin_result.save(tmp_path / "coins.counting")
    shutil.copy(coins, tmp_path)
    (example,) = (one for one in blocks(ROOT / "docs/command.md", "sh") if "--ray" in one)
    printed = subprocess.check_output(
        [sys.executable, "-m", *example.split()],
        cwd=tmp_path,
        env=os.environ | {"RAY_ADDRESS": cluster.address},
        text=True,
    )
    assert printed == "coins.png: 24 (refined)\n"
    assert counting.open(tmp_path / "counted/coins.png.counting").results[0].count == 24


def test_a_photo_that_always_kills_its_worker_gets_a_reason():
    def slot(path):
        future = Future()
        future.set_exception(EOFError()) if path == "fatal" else future.set_result(path)
        return future

    outcomes = dict(Crew([slot] * 2, (EOFError,)).count({"a": "fatal", "b": "2", "c": "3"}))
    assert "kept stopping" in outcomes.pop("a")
    assert outcomes == {"b": "2", "c": "3"}


def test_a_worker_with_other_weights_stops_the_run(coins):
    task = Task({"method": "countformer"}, [], "another digest", "0.0")
    assert "other weights" in str(task.do(str(coins), "cpu"))


@pytest.mark.parametrize(
    ("gpus", "gigabytes", "photos", "device", "plan"),
    [
        (0, 64, 1000, None, ["cpu"] * 16),
        (0, 7, 1000, None, ["cpu"] * 3),
        (0, 64, 12, None, ["cpu"]),
        (2, 64, 1000, None, ["cuda:0", "cuda:1"] * 4),
        (2, 64, 1000, "cuda:1", ["cuda:1"] * 4),
    ],
)
def test_workers_suit_a_machine_of_16_cores(monkeypatch, gpus, gigabytes, photos, device, plan):
    memory = psutil.virtual_memory()._replace(available=gigabytes * 10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert plan_workers(Task.of({"method": "countformer"}, []), photos, device, None) == plan
