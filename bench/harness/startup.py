"""Whole-process time and memory to the first result, for one example of `lstm`."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import workloads
from common.types import Machine
from harness import tsi
from harness.conformance import difference
from harness.dataset import Dataset
from harness.outcome import Failure, Outcome
from harness.process import execute

WORKLOAD = "lstm"


def measure(machine: Machine, dataset: Dataset, binary: Path, repeat: int) -> dict[str, Outcome]:
    cases = zip(dataset.reference["subset"], dataset.reference["expected"], strict=True)
    by_length = sorted(cases, key=lambda case: case[1]["shape"])
    index, expected = by_length[len(by_length) // 2]
    with tempfile.TemporaryDirectory() as scratch:
        example = Path(scratch) / "example.json"
        example.write_text(dataset.examples_file.read_text().splitlines()[index])
        script = Path(__file__).with_name("first_result.py")
        files = workloads.program(dataset.name), dataset.weights_file, example
        commands = {"python+torch": [sys.executable, "-P", script, *files, machine.device, machine.threads]}
        commands["tsi"] = [*tsi.command(binary, "run", machine, dataset), "--input", example, "--json"]
        return {name: measure_command(command, expected, repeat) for name, command in commands.items()}


def measure_command(command: list[object], expected: Any, repeat: int) -> Outcome:
    try:
        _, *runs = (execute(*command) for _ in range(repeat + 1))  # the first fills the page cache
        for run in runs:
            if found := difference(json.loads(run.stdout), expected):
                raise Failure(found)
    except (Failure, ValueError) as failure:
        return Outcome(failure=str(failure))
    times = [run.wall_seconds for run in runs]
    return Outcome(median(times), details={"times": times, "peak_rss_bytes": runs[-1].peak_rss_bytes})
