#!/usr/bin/env python3
"""Check a tsi build against recorded PyTorch results. See README.md."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
import resident  # noqa: E402
from values import difference  # noqa: E402

HERE = Path(__file__).resolve().parent
Case = dict[str, Any]
Verdicts = Iterator[tuple[Case, "str | None"]]  # a case, and what is wrong with it


def judge_error(case: Case, message: str, program: Path) -> str | None:
    """The call failed, as it should: is it for the right reason?"""
    if "lines" in case:
        first, last = case["lines"]
        if not any(f"{program.name}:{line}:" in message for line in range(first, last + 1)):
            return f"the error should name line {first}: {message.strip()!r:.200}"
    if not message.strip() or case.get("says", "") not in message:
        return f"the error should say {case.get('says', 'something')!r}: {message.strip()!r:.200}"
    return None


def judge(case: Case, line: str, program: Path) -> str | None:
    """Compare one line of `tsi batch` output with the case."""
    try:
        got = json.loads(line)
    except ValueError:
        return f"not JSON: {line!r:.80}"
    if not isinstance(got, dict) or ("error" in got) == ("result" in got):
        return f"neither a result nor an error: {line!r:.80}"
    if "error" in case and "error" in got:
        return judge_error(case, str(got["error"]), program)
    if "error" in case:
        return f"no error, but PyTorch says: {case['error']}"
    if "error" in got:
        return f"{got['error']!s:.200}"
    return difference(got["result"], case["expect"], case.get("tol"))


def failure(done: subprocess.CompletedProcess[str]) -> str:
    return f"exit {done.returncode}: {(done.stderr.strip().splitlines() or ['no message'])[0]:.200}"


@dataclass
class Checker:
    options: argparse.Namespace
    program: Path

    def tsi(self, verb: str, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [self.options.tsi, verb, self.program.name, "--device", self.options.device, *words]
        command += self.options.flags
        try:
            if self.options.resident:
                return resident.run(command, self.program.parent, stdin, self.options.timeout)
            return subprocess.run(
                command,
                cwd=self.program.parent,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self.options.timeout,
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 124, "", "timed out")

    def call(
        self, verb: str, case: Case, inputs: Case, *words: str, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        shared = [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in case.get("shared", {}).items()]
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(inputs, file)
            file.flush()
            return self.tsi(verb, *shared, "--entry", case["entry"], "--input", file.name, *words, stdin=stdin)

    def together(self, cases: list[Case], examples: list[Case], inputs: Case, size: int, *more: str) -> Verdicts:
        words = ["--examples", "-", "--batch-size", str(size), *more] + ["--strict"] * self.options.strict
        done = self.call("batch", cases[0], inputs, *words, stdin="".join(json.dumps(e) + "\n" for e in examples))
        lines = done.stdout.split("\n")[:-1]
        if len(lines) != len(cases) or done.returncode not in (0, 1):
            yield from ((case, f"{len(lines)} lines for {len(cases)} examples, {failure(done)}") for case in cases)
            return
        pairs = zip(cases, lines, strict=True)
        faults = [judge(case, line, self.program) or self.changed(case, line) for case, line in pairs]
        if not any(faults) and done.returncode != any("error" in case for case in cases):
            faults = [f"wrong exit status {done.returncode}"] * len(cases)
        yield from zip(cases, faults, strict=True)

    def changed(self, case: Case, line: str) -> str | None:
        if not (self.options.bitwise and "expect" in case):
            return None
        digits = json.dumps(json.loads(line)["result"])
        same = digits == case.setdefault("digits", digits)
        return None if same else "the digits change with the batch or the threads"

    def kernel_calls(self, cases: list[Case]) -> int | None:
        with tempfile.NamedTemporaryFile("r", suffix=".json") as stats:
            list(self.together(cases, [case["args"] for case in cases], {}, len(cases), "--stats", stats.name))
            try:
                return int(json.loads(Path(stats.name).read_text())["kernel_calls"])
            except (ValueError, KeyError, TypeError):
                return None

    def unbatched(self, cases: list[Case]) -> str | None:
        """A loop over the examples makes four times the kernel calls for four times the copies."""
        few, many = self.kernel_calls(cases * 2), self.kernel_calls(cases * 8)
        if few is None or many is None:
            return "--stats gives no kernel_calls"
        return f"not batched: {few} kernel calls, and {many} for 4 times the examples" if many > 2 * few else None

    def run(self, cases: list[Case]) -> Verdicts:
        for case in cases:
            done = self.call("run", case, case["args"], "--json")
            if "refuse" in case:
                refused = done.returncode == 2 and f"{self.program.name}:{case['refuse']}:" in done.stderr
                yield case, None if refused else f"expected a refusal at line {case['refuse']}; {failure(done)}"
            elif done.returncode == 0:
                line = f'{{"result": {done.stdout}}}'
                yield case, judge(case, line, self.program) or self.changed(case, line)
            elif done.returncode == 1 and "error" in case:
                yield case, judge_error(case, done.stderr, self.program)
            else:
                yield case, failure(done)

    def batch(self, cases: list[Case]) -> Verdicts:
        if "refuse" in cases[0]:
            return
        for ordered, size, threads in ((cases, len(cases), "2"), (cases[::-1], 3, "1")):
            yield from self.together(ordered, [case["args"] for case in ordered], {}, size, "--threads", threads)
        if self.options.strict:
            yield cases[0], self.unbatched(cases)

    def mixed(self, cases: list[Case]) -> Verdicts:
        for case in cases:
            if len(case["args"]) > 1 and "expect" in case:
                first, *others = case["args"].items()
                yield from self.together([case] * 2, [dict([first])] * 2, dict(others), 2)

    def golden(self) -> str | None:
        done = self.tsi("run")
        if done.returncode:
            return failure(done)
        want = self.program.with_suffix(".out").read_text(encoding="utf-8")
        return difference(done.stdout.split("\n"), want.split("\n"), where="line")

    def faults(self) -> list[str | None]:
        """For each case that was tried, the first thing wrong with it."""
        if self.program.with_suffix(".out").exists():
            return [self.golden()] if "run" in self.options.modes else []
        groups = defaultdict(list)
        for number, line in enumerate(self.program.with_suffix(".cases.jsonl").read_bytes().splitlines(), 1):
            case = json.loads(line) | {"number": number}
            groups[case["entry"], json.dumps(case.get("shared"))].append(case)
        found: dict[int, str | None] = {}
        for mode in self.options.modes:
            for group in groups.values():
                for case, fault in getattr(self, mode)(group):
                    where = f"case {case['number']} ({case['entry']}, {mode})"
                    found[case["number"]] = found.get(case["number"]) or (fault and f"{where}: {fault}")
        return list(found.values())


def programs_in(folder: Path) -> list[Path]:
    in_python = [path for path in folder.rglob("*.py") if path.with_suffix(".cases.jsonl").exists()]
    return sorted([*folder.rglob("*.ts"), *folder.rglob("*.pt2"), *in_python])


def as_python(programs: list[Path], folder: Path) -> list[Path]:
    """Links to the source programs under names that end in .py, beside their other files."""
    for suite in {program.parent for program in programs}:
        (folder / suite.name).mkdir()
        for file in suite.iterdir():
            (folder / suite.name / file.name.replace(".ts", ".py")).symlink_to(file)
    sources = [program for program in programs if not zipfile.is_zipfile(program)]
    return [folder / program.parent.name / f"{program.stem}.py" for program in sources]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=[HERE], help="suites or programs (default: all)")
    parser.add_argument("--tsi", default="build/tsi", type=os.path.abspath)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--modes", default="run,batch,mixed", type=lambda text: text.split(","))
    parser.add_argument("--strict", action="store_true", help="a per-example fallback is a failure")
    parser.add_argument("--bitwise", action="store_true", help="results must not change with the batch")
    parser.add_argument("--flags", default=[], type=str.split, help="more for tsi, as in --flags=--force-fallback")
    parser.add_argument("--as-python", action="store_true", help="run source files as if their names ended in .py")
    parser.add_argument("--resident", action="store_true", help="--tsi is tsi-resident, which starts only once")
    parser.add_argument("--timeout", default=60, type=float, help="seconds for one call")
    parser.add_argument("--show", default=1, type=int, help="failures to print for each program")
    options = parser.parse_args()
    if not os.access(options.tsi, os.X_OK):
        parser.error(f"no program at {options.tsi}")
    if not set(options.modes) <= {"run", "batch", "mixed"}:
        parser.error("the modes are run, batch and mixed")

    programs = []
    for given in options.paths:
        path = (HERE / given if (HERE / given).exists() else Path(given)).resolve()
        if not path.exists():
            parser.error(f"no suite or program {given}")
        programs += programs_in(path) if path.is_dir() else [path]

    passed, total = Counter(), Counter()
    with tempfile.TemporaryDirectory() as links, ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = as_python(programs, Path(links)) if options.as_python else programs
        outcomes = pool.map(lambda program: Checker(options, program).faults(), programs)
        for program, faults in zip(programs, outcomes, strict=True):
            suite = program.parent.name
            passed[suite] += faults.count(None)
            total[suite] += len(faults)
            for fault in list(filter(None, faults))[: options.show]:
                print(f"FAIL {suite}/{program.name}: {fault}")
    for status in filter(None, resident.finish()):
        print(f"FAIL a resident process ended with status {status}")
        total["exits"] += 1
    for suite in total:
        print(f"{suite:12} {passed[suite]:6} of {total[suite]}")
    print(f"{passed.total()} passed, {total.total() - passed.total()} failed")
    return int(not total.total() or passed.total() < total.total())


if __name__ == "__main__":
    sys.exit(main())
