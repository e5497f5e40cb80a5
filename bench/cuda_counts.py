#!/usr/bin/env python3
"""Count what each workload asks of a GPU, on the host stand-in. A figure is what one more repeat adds."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import workloads
from common.types import Machine
from harness import dataset, options, tsi
from harness.check import check

COLUMNS = {"launches": 1, "waits": 1, "copies": 1, "bytes": 1e6, "held_bytes": 1e6, "peak_bytes": 1e6}


def run(binary: Path, data: dataset.Dataset, repeats: int, **settings: str) -> dict[str, Any]:
    """The statistics and the counts. On one thread, since the stand-in runs one kernel at a time. It checks results."""
    with tempfile.NamedTemporaryFile("r") as file, mock.patch.dict(os.environ, settings, CUDA_HOST_COUNTS=file.name):
        words = [*tsi.command(binary, "batch", Machine("cuda", 1), data), "--examples", data.examples_file]
        finished, stats = tsi.repeated(words, repeats - 1, keep_output=True)
        counts = json.load(file)
    check(data, tsi.subset_results(data, finished.stdout))
    return stats | counts


def warm_figures(binary: Path, data: dataset.Dataset, replays: int) -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as recording:
        once, twice = run(binary, data, 1), run(binary, data, 2, CUDA_HOST_RECORD=recording.name)
        times = [run(binary, data, 2, CUDA_HOST_REPLAY=recording.name)["compute_seconds"][1] for _ in range(replays)]
    added = {key: twice[key] - once[key] for key in ("launches", "waits", "copies", "bytes")}
    return twice | added | {"host_seconds": median(times)}


def main() -> int:
    parser = options.parser(__doc__, workloads.NAMES)
    options.add_dataset(parser)
    args = options.parse(parser, workloads.NAMES)
    print("| Workload | Launches | Waits | Copies | MB copied | MB held | MB in tensors | Host seconds | On the CPU |")
    print("| --- " * 9 + "|")
    for name in args.names:
        cpu = Machine("cpu", options.CORES)
        data = dataset.obtain(name, args.seed, args.scale, args.cache, cpu)
        warm = warm_figures(args.tsi, data, args.repeat)
        cpu_words = [*tsi.command(args.tsi, "batch", cpu, data), "--examples", data.examples_file]
        cells = [f"{warm[key] / unit:,.0f}" for key, unit in COLUMNS.items()]
        cells += [f"{seconds:.3f}" for seconds in (warm["host_seconds"], tsi.median_seconds(cpu_words, args.repeat))]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
