#!/usr/bin/env python3
"""Calls every row of the ATen table from an archive, and compares with what PyTorch gave for the same archive.
With --record, which needs PyTorch, it rewrites the results in calls.txt."""

import argparse
import io
import json
import math
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path

CALLS = Path(__file__).with_name("calls.txt")
TABLES = Path(__file__).parents[2] / "src/ops/prelude/aten"
CALLS_IN_AN_ARCHIVE = 100
PICKLED_MODULE = b"\x80\x02c__torch__\nCalls\n)\x81}(X\x08\x00\x00\x00training\x89ub."
HEADING = """\
def wave(shape: List[int]) -> Tensor:
  count = torch.numel(torch.zeros(shape))
  angles = torch.mul(torch.arange(count, torch.add(count, count), dtype=7), 2.3)
  return torch.reshape(torch.to(torch.sin(angles), 6), shape)
class Calls(Module):
  __parameters__ = []
  __buffers__ = []
  training : bool
  def forward(self: __torch__.Calls, which: int) -> Any:
    result = annotate(Any, None)
"""


@dataclass
class Call:
    row: str
    is_random: bool
    code: str
    expected: object

    @property
    def version(self):
        return int(self.row.partition("@")[2] or 10)


def read_calls():
    """The lines that are no calls, the variables that they define, and the calls."""
    heading, variables, calls = [], {}, []
    for line in CALLS.read_text().splitlines():
        call = re.fullmatch(r"(\S+): (~ )?(.*?)(?: => (.*))?", line)
        if call and not line.startswith("#"):
            calls.append(Call(call[1], bool(call[2]), call[3], json.loads(call[4] or "null")))
            continue
        heading.append(line)
        if definition := re.fullmatch(r"(\w+) = (.*)", line):
            variables[definition[1]] = definition[2]
    return heading, variables, calls


def archive(calls, variables):
    code = ""
    for which, call in enumerate(calls):
        words = set(re.findall(r"(?<![\w.])\w+\b(?!=)", call.code))
        *statements, value = call.code.split("; ")
        lines = [f"{name} = {definition}" for name, definition in variables.items() if name in words]
        lines += [*statements, f"result = annotate(Any, ({value}))"]
        code += f"    if torch.eq(which, {which}):\n" + "".join(f"      {line}\n" for line in lines)
    code = HEADING + code.replace("wave(", "__torch__.wave(") + "    return result\n"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as entries:
        entries.writestr("calls/version", str(calls[0].version))
        entries.writestr("calls/data.pkl", PICKLED_MODULE)
        entries.writestr("calls/constants.pkl", b"\x80\x02).")
        entries.writestr("calls/code/__torch__.py", code)
    return file.getvalue()


def flattened(data):
    return [number for item in data for number in flattened(item)] if isinstance(data, list) else [data]


def summary(value, is_random):
    """A tensor becomes {"float32[2, 3]": elements}, and floats lose their last digits."""
    if isinstance(value, dict) and value.keys() == {"dtype", "shape", "data"}:
        elements = [] if is_random else [float(x) if isinstance(x, str) else x for x in flattened(value["data"])]
        return {f"{value['dtype']}{value['shape']}": summary(elements, is_random)}
    if isinstance(value, dict):
        return {str(key): summary(item, is_random) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [summary(item, is_random) for item in value]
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


def pytorch_result(call, variables):
    import torch
    import torchvision  # noqa: F401 (registers its operators)

    def plain(value):
        if isinstance(value, torch.Tensor):
            data = torch.view_as_real(value.resolve_conj()) if value.is_complex() else value
            return {"dtype": str(value.dtype).removeprefix("torch."), "shape": list(value.shape), "data": data.tolist()}
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return str(value) if isinstance(value, torch.device) else value

    module = torch.jit.load(io.BytesIO(archive([call], variables)))
    try:
        return summary(plain(module(0)), call.is_random)
    except (RuntimeError, UnicodeDecodeError, torch.jit.Error):
        return "error"
    finally:
        torch.set_grad_enabled(True)


def record(heading, variables, calls):
    warnings.simplefilter("ignore")
    lines = []
    for call in calls:
        result = json.dumps(pytorch_result(call, variables), separators=(",", ":"))
        lines.append(f"{call.row}: {'~ ' if call.is_random else ''}{call.code} => {result}")
    CALLS.write_text("\n".join(heading + lines) + "\n")


def count_failures(tsi, calls, variables):
    with tempfile.NamedTemporaryFile(suffix=".pt") as file:
        file.write(archive(calls, variables))
        file.flush()
        examples = "".join(f'{{"which": {which}}}\n' for which in range(len(calls)))
        done = subprocess.run(
            [tsi, "batch", file.name, "--examples", "-"], input=examples.encode(), capture_output=True
        )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    if len(lines) != len(calls):
        print(f"from {calls[0].row} on: {done.stderr.decode()}")
        return len(calls)
    failures = 0
    for call, line in zip(calls, lines, strict=True):
        # A call that tsi could not compile is no error of PyTorch's.
        failed = "error" in line and "NotImplementedError" not in line["error"]
        actual = "error" if failed else summary(line.get("result", line), call.is_random)
        if not agrees(actual, call.expected):
            print(f"{call.row}: {call.code}\n  tsi:     {line.get('error', actual)}\n  PyTorch: {call.expected}")
            failures += 1
    return failures


def uncalled_rows(calls):
    rows = [row for table in TABLES.glob("*.table") for row in re.findall(r"^([\w.:@]+)\(", table.read_text(), re.M)]
    # No archive can call these. The conformance suite's exported programs do.
    return sorted({row for row in rows if not row.startswith(("export::", "first::"))} - {call.row for call in calls})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    heading, variables, calls = read_calls()
    if options.record:
        return record(heading, variables, calls)
    failures = 0
    for version in sorted({call.version for call in calls}):
        group = [call for call in calls if call.version == version]
        for start in range(0, len(group), CALLS_IN_AN_ARCHIVE):
            failures += count_failures(options.tsi, group[start : start + CALLS_IN_AN_ARCHIVE], variables)
    uncalled = uncalled_rows(calls)
    if uncalled:
        print("rows that calls.txt lacks:", *uncalled)
    print(f"{len(calls) - failures} passed, {failures + len(uncalled)} failed")
    return failures > 0 or len(uncalled) > 0


if __name__ == "__main__":
    sys.exit(main())
