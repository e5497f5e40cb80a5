"""Compares whole `tsi batch` processes on ten times the benchmark's examples, and two threads with one."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import common

TURNS = 5


def whole_process(command, examples):
    """Seconds and peak kilobytes. A child's peak starts at its parent's, so a small parent has to measure it."""
    start = time.perf_counter()
    words = ["time", "--format=%M", *command, "--examples", examples]
    report = subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
    return time.perf_counter() - start, int(report.split()[-1])


def gain_of_two_threads(command):
    """One and two threads take turns, so that a drift in the machine's speed falls on both."""
    gains = []
    for _ in range(TURNS):
        one, two = (common.tsi_seconds(*command, "--threads", n) for n in (1, 2))
        gains.append(one / two)
    return median(gains)


def main():
    args = common.arguments(__doc__)
    print("| Workload | 10x examples: time | 10x examples: memory | Two threads over one |\n| --- | --- | --- | --- |")
    for name, program, folder in common.bench_data(args):
        examples = folder / "examples.jsonl"
        command = [args.tsi, "batch", program, f"w={folder / 'weights.safetensors'}"]
        with tempfile.TemporaryDirectory() as scratch:
            tenfold = Path(scratch) / "examples.jsonl"
            tenfold.write_text(examples.read_text() * 10)
            few, many = whole_process(command, examples), whole_process(command, tenfold)
        gain = gain_of_two_threads([*command, "--examples", examples])
        print(f"| `{name}` | {many[0] / few[0]:.1f}x | {many[1] / few[1]:.2f}x | {gain:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
