#!/usr/bin/env python3
"""Runs the prelude's torch.nn, torch.distributions and NumPy, and compares with what PyTorch gave for the same file.
With --record, which needs PyTorch, it rewrites the results in layers.txt, and fills in the weights' shapes if a case
has none."""

import argparse
import json
import math
import re
import struct
import subprocess
import sys
import tempfile
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).with_name("layers.txt")
SCOPE = Path(__file__).with_name("layers_scope.py")
CASES_IN_A_MODEL = 40
KEPT_ELEMENTS = 6
STORED_AS = {"float32": ("F32", "f"), "float64": ("F64", "d"), "int64": ("I64", "q")}


@dataclass
class Case:
    module: str
    code: str
    weights: dict
    expected: object

    def __str__(self):
        return f"{self.module} :: {self.code}".strip()


def read_lines():
    """A Case for each line that has one, and the text of the others."""
    lines = []
    for line in CASES.read_text().splitlines():
        case = re.fullmatch(r"([^#]*?) ?:: (.*?)(?: => (.*))?", line)
        lines.append(Case(case[1], case[2], *json.loads(case[3] or "[{}, null]")) if case else line)
    return lines


def function_source(signature, code):
    *statements, value = code.split("; ")
    return f"\n\ndef {signature}:\n" + "".join(f"    {line}\n" for line in [*statements, f"return {value}"])


def model_source(cases):
    source = SCOPE.read_text()
    for i, case in enumerate(cases):
        source += function_source(f"make{i}()", case.module or "None") + function_source(f"call{i}(m)", case.code)
    source += "\n\nclass Cases(nn.Module):\n    def __init__(self):\n        super().__init__()\n"
    source += "".join(f"        self.m{i} = make{i}()\n" for i in range(len(cases)))
    calls = "".join(f"call{i}(self.m{i}), " for i in range(len(cases)))
    return source + f"\n    def forward(self):\n        return ({calls})\n"


def weight_elements(key, dtype, count):
    if dtype == "int64":
        return [1] * count
    phase = zlib.crc32(key.encode()) % 100
    middle = 1.0 if key.endswith("running_var") else 0.0
    return [middle + 0.6 * math.sin(phase + (i + 1) ** 2 * 0.7) for i in range(count)]


def safetensors(cases):
    header, data = {}, b""
    for i, case in enumerate(cases):
        for key, description in case.weights.items():
            dtype, shape = ("float32", description) if isinstance(description, list) else [*description.items()][0]
            stored, code = STORED_AS[dtype]
            elements = weight_elements(key, dtype, math.prod(shape))
            start, data = len(data), data + struct.pack(f"<{len(elements)}{code}", *elements)
            header[f"m{i}.{key}"] = {"dtype": stored, "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def flattened(data):
    return [number for item in data for number in flattened(item)] if isinstance(data, list) else [data]


def digest(elements):
    """A few elements themselves, or as many weighted sums of all of them."""
    if len(elements) <= KEPT_ELEMENTS:
        return elements
    scale = math.sqrt(len(elements))
    return [
        sum(x * math.cos(k + (i + k) ** 2) for i, x in enumerate(elements)) / scale for k in range(KEPT_ELEMENTS // 2)
    ]


def summary(value):
    """A tensor becomes {"float32[2, 3]": digest}, and floats lose their last digits."""
    if isinstance(value, dict):
        elements = [float(x) if isinstance(x, str) else x for x in flattened(value["data"])]
        return {f"{value['dtype']}{value['shape']}": summary(digest(elements))}
    if isinstance(value, list):
        return [summary(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def agrees(actual, expected):
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, dict):
        return list(actual) == list(expected) and agrees(list(actual.values()), list(expected.values()))
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(agrees, actual, expected))
    if isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=3e-4, abs_tol=2e-5) or str(actual) == str(expected)
    return actual == expected


def record_case(case):
    import safetensors.torch as reader
    import torch

    def dtype_name(tensor):
        return str(tensor.dtype).removeprefix("torch.")

    def plain(value):
        if isinstance(value, torch.Tensor):
            return {"dtype": dtype_name(value), "shape": list(value.shape), "data": value.tolist()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    scope = {}
    exec(model_source([case]), scope)
    model = scope["Cases"]().eval()
    case.weights = case.weights or {
        key.removeprefix("m0."): list(t.shape) if t.dtype == torch.float32 else {dtype_name(t): list(t.shape)}
        for key, t in model.state_dict().items()
    }
    model.load_state_dict(reader.load(safetensors([case])))
    with torch.no_grad():
        case.expected = summary(plain(model()[0]))
    return f"{case} => {json.dumps([case.weights, case.expected], separators=(',', ':'))}"


def count_failures(tsi, cases):
    with tempfile.TemporaryDirectory() as folder:
        model, weights = Path(folder, "model.py"), Path(folder, "weights.safetensors")
        model.write_text(model_source(cases))
        weights.write_bytes(safetensors(cases))
        command = [tsi, "run", model, "--module", "Cases()", "--json"]
        if any(case.weights for case in cases):
            command += ["--weights", weights]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0 and len(cases) > 1:
        return count_failures(tsi, cases[: len(cases) // 2]) + count_failures(tsi, cases[len(cases) // 2 :])
    if done.returncode != 0:
        print(f"{cases[0]}\n  {done.stdout}{done.stderr}")
        return 1
    failures = 0
    for case, actual in zip(cases, summary(json.loads(done.stdout)), strict=True):
        if not agrees(actual, case.expected):
            print(f"{case}\n  tsi:     {actual}\n  PyTorch: {case.expected}")
            failures += 1
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the cases that hold this text")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    lines = read_lines()
    if options.record:
        warnings.simplefilter("ignore")
        CASES.write_text("".join(f"{record_case(line) if isinstance(line, Case) else line}\n" for line in lines))
        return 0
    cases = [line for line in lines if isinstance(line, Case) and options.only in str(line)]
    starts = range(0, len(cases), CASES_IN_A_MODEL)
    failures = sum(count_failures(options.tsi, cases[start : start + CASES_IN_A_MODEL]) for start in starts)
    print(f"{len(cases) - failures} passed, {failures} failed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
