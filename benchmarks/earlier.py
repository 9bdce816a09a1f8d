"""The default count's time and steadiness against another checkout's, in one run, on one core each (Linux).

python -m benchmarks.earlier CHECKOUT FOLDER... [--every N] [--laptop] [--large]

`--laptop` keeps to AVX2, with no bfloat16. `--large` adds 5,000 objects of 20 px in 24 MP.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path
from PIL import Image

from benchmarks import pictures
from benchmarks.harness import ROOT
from counting.evaluation.datasets import read_dataset

SHIFTS = 3, 7
# It uses only what every release has.
WORKER = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import json, sys, time, numpy, torch, counting
from PIL import Image
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    sys.modules["openvino_telemetry"] = None
    import openvino
    torch.cpu._is_avx512_bf16_supported = lambda: False
    usual, float32 = openvino.Core.compile_model, {"INFERENCE_PRECISION_HINT": "f32"}
    openvino.Core.compile_model = lambda *given: usual(*given[:3], given[3] | float32)
counting.count(numpy.eye(99, dtype="uint8") * 255, [(9, 9, 40, 40)])
for path, boxes, shift in json.load(sys.stdin):
    pixels = numpy.asarray(Image.open(path).convert("RGB"))
    pixels = numpy.pad(pixels, ((shift, 0), (shift, 0), (0, 0)), "edge")
    began = time.process_time()
    count = counting.count(pixels, numpy.add(boxes, shift)).count
    print(count, time.process_time() - began)
"""


def run(checkout: Path, jobs: list[tuple[str, list, int]], laptop: bool) -> np.ndarray:
    """Each job's count and seconds."""
    settings = {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    if laptop:  # it keeps its own graphs, whose form suits the processor
        settings |= {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
        settings |= {"HF_ASSETS_CACHE": str(cached_assets_path("counting", "avx2-benchmark"))}
    command = [sys.executable, "-c", WORKER]
    output = subprocess.check_output(
        command, input=json.dumps(jobs), text=True, cwd=checkout, env=os.environ | settings
    )
    return np.loadtxt(output.splitlines(), ndmin=2)


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("checkout", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--laptop", action="store_true")
    parser.add_argument("--large", action="store_true")
    given = parser.parse_args()
    samples = [one for folder in given.folders for one in read_dataset(folder.resolve(), "test")]
    jobs = [
        (str(sample.path), sample.boxes[:3].tolist(), shift)
        for number, sample in enumerate(samples[:: given.every])
        for shift in (0, SHIFTS[number % 2])
    ]
    for checkout in (given.checkout.resolve(), ROOT) if jobs else ():
        counts, seconds = run(checkout, jobs, given.laptop).T
        changes = np.abs(counts[1::2] - counts[::2]) / counts[::2].clip(1)
        print(f"{checkout.name}: {seconds.sum():.0f} s for {len(jobs)} counts;", end=" ")
        print("a shift changes one on average by", end=" ")
        for folder in given.folders:
            inside = [one.path.is_relative_to(folder.resolve()) for one in samples[:: given.every]]
            print(f"{changes[inside].mean():.1%} in {folder.name}", end="; ")
        print(flush=True)
    if given.large:
        picture = pictures.scatter((6000, 4000), 5000, 20)
        Image.fromarray(picture.pixels).save(path := scratch / "large.jpg", quality=90)
        for checkout in (given.checkout.resolve(), ROOT):
            ((count, seconds),) = run(checkout, [(str(path), picture.examples(), 0)], given.laptop)
            print(f"{checkout.name}: {count:.0f} of 5,000 in {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
