#!/usr/bin/env python3
"""Checks that products with 16-bit and int8 weights give an example the same bytes alone and in any batch.

Each seed draws sizes, weights and examples for weights.ts. The dtypes take turns.
"""

import argparse
import json
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).with_suffix(".ts")
ENCODERS = {
    "BF16": lambda value: struct.pack("<f", value)[2:],
    "F16": lambda value: struct.pack("<e", value),
    "F32": lambda value: struct.pack("<f", value),
}
EXAMPLES, CHOICES = 9, 4
BATCHES = [
    ["--threads", "1", "--batch-size", str(EXAMPLES), "--strict"],
    ["--threads", "2", "--batch-size", "4"],
    ["--threads", "1", "--force-fallback"],
    ["--threads", "1", "--no-passes"],
]
# The entries that have a product with a weight on its right, and those that do not.
QUANTIZED = ["layers", "experts", "written", "mapped", "own"]
EXACT = ["derived"]


def write_weights(path, rng, dtype, shapes):
    header, data = {}, b""
    for name, (count, shape) in shapes.items():
        elements = b"".join(ENCODERS[dtype](rng.gauss(0, 0.1)) for _ in range(count))
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(elements)]}
        data += elements
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_case(folder, seed):
    rng = random.Random(seed)
    width, inner = rng.randint(65, 100), rng.randint(65, 130)
    matrix = inner * width, [inner, width]
    shapes = {"up": matrix, "down": matrix, "bias": (inner, [inner]), "stack": (2 * inner * width, [2, inner, width])}
    for name in "w", "other":
        write_weights(folder / f"{name}.safetensors", rng, list(ENCODERS)[seed % len(ENCODERS)], shapes)
    examples = []
    for index in range(EXAMPLES):
        rows = [[round(rng.gauss(0, 1 + index), 3) for _ in range(width)] for _ in range(rng.choice([1, 2, 5, 13]))]
        examples.append({"x": rows, "choice": index % CHOICES})
    return examples


def tsi(program, folder, *words):
    done = subprocess.run([program, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"tsi {' '.join(map(str, words))} failed:\n{done.stdout[:500]}{done.stderr}")
    return done.stdout


def check(program, folder, examples, entry, options):
    """Returns the results of an example of each choice alone, and the options of the batches that differ from them."""
    shared = []
    if entry == "own":
        examples = [e | {"w": ["w.safetensors", "other.safetensors"][e["choice"] % 2]} for e in examples]
    else:
        shared = ["w=w.safetensors"]
    common = [PROGRAM, "--entry", entry, "--json", *shared, *options]
    alone = []
    for example in examples[:CHOICES]:
        (folder / "one.json").write_text(json.dumps(example))
        alone.append(tsi(program, folder, "run", *common, "--input", "one.json").strip())
    expected = "".join(f'{{"result": {result}}}\n' for result in alone)
    (folder / "all.jsonl").write_text("".join(json.dumps(example) + "\n" for example in examples))
    differing = [
        " ".join([*options, *batch])
        for batch in BATCHES
        if not tsi(program, folder, "batch", *common, "--examples", "all.jsonl", *batch).startswith(expected)
    ]
    return [json.loads(result)["data"] for result in alone], differing


def flatten(data):
    return [number for item in data for number in flatten(item)] if isinstance(data, list) else [data]


def relative_error(result, expected):
    result, expected = flatten(result), flatten(expected)
    return max(abs(a - b) for a, b in zip(result, expected, strict=True)) / max(map(abs, expected))


def problems_of(program, folder, examples, entry):
    exact, differing = check(program, folder, examples, entry, [])
    rounded, more = check(program, folder, examples, entry, ["--quantize", "int8"])
    problems = [f"a batch differs with {options}" for options in differing + more]
    errors = [relative_error(*pair) for pair in zip(rounded, exact, strict=True)]
    if not all(0 < error < 0.05 if entry in QUANTIZED else error == 0 for error in errors):
        problems.append(f"quantising changes the results by {errors}")
    return problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", type=Path, default=Path("build/tsi"))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    passed = failed = 0
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            examples = write_case(Path(scratch), seed)
            for entry in QUANTIZED + EXACT:
                problems = problems_of(args.tsi.resolve(), Path(scratch), examples, entry)
                for problem in problems:
                    print(f"FAIL seed {seed}, {entry}: {problem}")
                passed, failed = passed + (not problems), failed + bool(problems)
    print(f"{passed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
