"""What the speed measurements share: timing tsi by its statistics, and timing `torch.jit.script`."""

import argparse
import importlib.machinery
import importlib.util
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import torch

REPEATS = 5


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="the programs to time; all by default")
    parser.add_argument("--tsi", type=Path, default=Path("build/tsi"))
    parser.add_argument("--suites", type=Path, default=Path("../shared"), help="holds bench/ and conformance/")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/tsi-bench", help="the benchmark's data")
    return parser.parse_args()


def bench_data(args):
    """Each workload's name, program and folder of data, which a run of the benchmark with seed 0 has left."""
    for folder in sorted(args.cache.glob("*-seed0-scale1-*")):
        name = folder.name.split("-")[0]
        if not args.names or name in args.names:
            yield name, args.suites / "bench/workloads" / name / "program.ts", folder


def tsi_seconds(tsi, *words):
    """The median time of the runs after the first."""
    with tempfile.NamedTemporaryFile("r") as stats:
        command = [tsi, *words, "--repeat", REPEATS + 1, "--stats", stats.name]
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
        return median(json.loads(Path(stats.name).read_text())["compute_seconds"][1:])


def eager(program):
    loader = importlib.machinery.SourceFileLoader("program", str(program))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("program", loader))
    loader.exec_module(module)
    return module.forward


def scripted(program):
    return torch.jit.script(eager(program))


def seconds(work):
    """The median time after three warm-up runs, which TorchScript's optimiser needs."""
    times = []
    with torch.inference_mode():
        for _ in range(3 + REPEATS):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return median(times[3:])
