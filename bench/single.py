"""Times `tsi run` and `torch.jit.script` on one example of each workload."""

from __future__ import annotations

import argparse
import tempfile
from functools import partial
from pathlib import Path

import torch

import workloads
from common.types import Machine
from harness import dataset, loop, options, timing, tsi


def measure(name: str, machine: Machine, args: argparse.Namespace) -> None:
    data = dataset.obtain(name, args.seed, args.scale, args.cache, machine)
    checked = data.reference["subset"]
    index = checked[len(checked) // 2]
    run = partial(loop.scripted(name, data.weights(), machine.device), [data.examples()[index]])
    with torch.inference_mode():
        peer = timing.median_seconds(machine, run, args.repeat)
    with tempfile.TemporaryDirectory() as scratch:
        example = Path(scratch) / "example.json"
        example.write_text(data.examples_file.read_text().splitlines()[index])
        own = tsi.median_seconds([*tsi.command(args.tsi, "run", machine, data), "--input", example], args.repeat)
    print(f"| `{name}` | {peer * 1e3:.2f} | {own * 1e3:.2f} | {peer / own:.1f}x |", flush=True)


def main() -> None:
    parser = options.parser(__doc__, workloads.NAMES)
    options.add_threads(parser)
    options.add_dataset(parser)
    args = options.parse(parser, workloads.NAMES)
    torch.set_num_threads(args.threads)
    print("| Workload | TorchScript, ms | tsi, ms | Ratio |\n| --- | --- | --- | --- |")
    for name in args.names:
        measure(name, Machine("cpu", args.threads), args)


if __name__ == "__main__":
    main()
