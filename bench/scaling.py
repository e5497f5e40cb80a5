"""Compares whole `tsi batch` processes on ten times each workload's examples, and two threads with one."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from statistics import median

import workloads
from common.types import Machine
from harness import dataset, options, tsi
from harness.dataset import Dataset
from harness.process import execute

TURNS = 5


def gain_of_two_threads(data: Dataset, args: argparse.Namespace) -> float:
    """One and two threads take turns, so that a drift in the machine's speed falls on both."""

    def seconds(threads: int) -> float:
        command = tsi.command(args.tsi, "batch", Machine("cpu", threads), data)
        return tsi.median_seconds([*command, "--examples", data.examples_file], args.repeat)

    return median(seconds(1) / seconds(2) for _ in range(TURNS))


def measure(name: str, machine: Machine, args: argparse.Namespace) -> None:
    data = dataset.obtain(name, args.seed, args.scale, args.cache, machine)
    command = tsi.command(args.tsi, "batch", machine, data)
    with tempfile.TemporaryDirectory() as scratch:
        tenfold = Path(scratch) / "examples.jsonl"
        tenfold.write_text(data.examples_file.read_text() * 10)
        few = execute(*command, "--examples", data.examples_file, keep_output=False)
        many = execute(*command, "--examples", tenfold, keep_output=False)
    time = f"{many.wall_seconds / few.wall_seconds:.1f}x"
    memory = f"{many.peak_rss_bytes / few.peak_rss_bytes:.2f}x" if few.peak_rss_bytes else "needs GNU time"
    print(f"| `{name}` | {time} | {memory} | {gain_of_two_threads(data, args):.2f}x |", flush=True)


def main() -> None:
    parser = options.parser(__doc__, workloads.NAMES)
    options.add_threads(parser)
    options.add_dataset(parser)
    args = options.parse(parser, workloads.NAMES)
    print("| Workload | 10x examples: time | 10x examples: memory | Two threads over one |\n| --- | --- | --- | --- |")
    for name in args.names:
        measure(name, Machine("cpu", args.threads), args)


if __name__ == "__main__":
    main()
