"""Timing `tsi batch` by its own statistics, which must fit within the time that the process took."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import workloads
from common.types import Machine
from harness.check import check
from harness.dataset import Dataset
from harness.outcome import Failure, Outcome
from harness.process import Finished, execute


def command(binary: Path, verb: str, machine: Machine, dataset: Dataset) -> list[object]:
    model = workloads.program(dataset.name), f"w={dataset.weights_file}"
    return [binary, verb, *model, "--device", machine.device, "--threads", machine.threads]


def repeated(words: list[object], repeat: int, keep_output: bool) -> tuple[Finished, dict[str, Any]]:
    """The process that does its work `repeat` times after a warm-up, and its statistics."""
    with tempfile.TemporaryDirectory() as scratch:
        stats_file = Path(scratch) / "stats.json"
        finished = execute(*words, "--repeat", repeat + 1, "--stats", stats_file, keep_output=keep_output)
        return finished, json.loads(stats_file.read_text())


def median_seconds(words: list[object], repeat: int) -> float:
    """The time of any command's work, whose results are not checked."""
    _, stats = repeated(words, repeat, keep_output=False)
    return median(stats["compute_seconds"][1:])


def measure(machine: Machine, dataset: Dataset, binary: Path, repeat: int) -> Outcome:
    try:
        words = [*command(binary, "batch", machine, dataset), "--examples", dataset.examples_file]
        finished, stats = repeated(words, repeat, keep_output=True)
        diverged = check(dataset, subset_results(dataset, finished.stdout))
        check_stats(stats, dataset.reference["examples"], repeat + 1, finished.wall_seconds)
    except Failure as failure:
        return Outcome(failure=str(failure))
    except (OSError, ValueError, KeyError, TypeError) as error:
        return Outcome(failure=f"unreadable results or statistics: {error!r:.300}")
    details = {"wall_seconds": finished.wall_seconds, "peak_rss_bytes": finished.peak_rss_bytes}
    return Outcome(median(stats["compute_seconds"][1:]), details=details | {"diverged": diverged, "stats": stats})


def subset_results(dataset: Dataset, output: str) -> list[Any]:
    lines = [json.loads(line) for line in output.splitlines()]
    if len(lines) != dataset.reference["examples"]:
        raise Failure(f"{len(lines)} results for {dataset.reference['examples']} examples")
    for index, line in enumerate(lines):
        if "result" not in line:
            raise Failure(f"example {index}: {line!r:.300}")
    return [lines[at]["result"] for at in dataset.reference["subset"]]


def check_stats(stats: dict[str, Any], examples: int, runs: int, wall: float) -> None:
    load, times = stats["load_seconds"], stats["compute_seconds"]
    if stats["examples"] != examples:
        raise Failure(f"statistics count {stats['examples']} examples, not {examples}")
    if len(times) != runs or not (load >= 0 and all(seconds > 0 for seconds in times)):
        raise Failure(f"expected a load time and {runs} positive compute times, got {load} and {times}")
    if load + sum(times) > wall:
        raise Failure(f"reported times add up to {load + sum(times):.3f} s, but the process took {wall:.3f} s")
