"""Streams a million examples, then kills and resumes that job: python3 bench/million.py build/tsi

Peak memory must stay near that for a tenth of them, and the resumed file must equal the unbroken one.
"""

import filecmp
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COUNT = 1_000_000
ALLOWED_GROWTH = 1.25
SCRIPT = """
import torch
from torch import Tensor

def forward(x: Tensor, n: int):
    assert n % 9973 != 5, "unlucky"
    for _ in range(n % 5):
        x = torch.tanh(x) + torch.rand(1)
    return x, float(x.sum())
"""


def write_examples(path, count):
    numbers = random.Random(0)
    with open(path, "w") as file:
        for i in range(count):
            x = [numbers.randrange(100) / 8 for _ in range(numbers.randint(1, 7))]
            print(json.dumps({"id": i, "n": i, "x": x}), file=file)


def start(folder, out, *options):
    command = [sys.argv[1], "batch", folder / "model.ts", "--examples", folder / "examples.jsonl", "--out", out]
    return subprocess.Popen([*command, "--no-progress", *options])


def peak_kilobytes(folder, count, out):
    write_examples(folder / "examples.jsonl", count)
    peak = os.wait4(start(folder, out, "--threads=2").pid, 0)[2].ru_maxrss
    print(f"{count:,} examples: {peak:,} KB")
    return peak


def kill_at(job, out, size):
    while job.poll() is None and out.stat().st_size < size:
        time.sleep(0.003)
    job.kill()
    return job.wait() < 0


def check(folder):
    (folder / "model.ts").write_text(SCRIPT)
    unbroken, resumed = folder / "unbroken.jsonl", folder / "resumed.jsonl"
    allowed = ALLOWED_GROWTH * peak_kilobytes(folder, COUNT // 10, unbroken)
    yield "constant memory", peak_kilobytes(folder, COUNT, unbroken) < allowed
    resumed.touch()
    for share, option in (0.1, "--threads=2"), (0.4, "--threads=1"), (0.8, "--batch-size=333"):
        job = start(folder, resumed, "--resume", option)
        yield f"killed at {share}", kill_at(job, resumed, share * unbroken.stat().st_size)
    start(folder, resumed, "--resume").wait()
    yield "the same bytes", filecmp.cmp(unbroken, resumed, shallow=False)
    yield "every line", resumed.read_bytes().count(b"\n") == COUNT


def main():
    with tempfile.TemporaryDirectory() as folder:
        outcomes = dict(check(Path(folder)))
    failed = [name for name, passed in outcomes.items() if not passed]
    print(*(f"FAIL {name}\n" for name in failed), f"{len(outcomes) - len(failed)} passed, {len(failed)} failed", sep="")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
