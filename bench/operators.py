"""Times single operators at ordinary sizes on one thread, in tsi and in PyTorch, and checks that they agree."""

import fnmatch
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from harness import options

CASES = Path(__file__).with_name("operators.txt")
GOAL = 1.2
PROGRAM = """
import torch
import torch.nn.functional as F
{imports}

def grad(result, *inputs):
    return torch.autograd.grad((result * result).sum(), inputs)

def compute({parameters}):
    {tracking}
    result = {expression}
    return [result] if isinstance(result, torch.Tensor) else list(result)

# One element of each result, since handing a large one over is a copy that is no part of the operator.
def timed({parameters}):
    return [part.as_strided((), ()) for part in compute({parameters})]
"""


def boxes(count: int, extent: float) -> torch.Tensor:
    corners = torch.rand(count, 2) * extent * 0.7
    return torch.cat([corners, corners + (torch.rand(count, 2) * 0.25 + 0.05) * extent], 1)


def positive_definite(*shape: int) -> torch.Tensor:
    factor = torch.randn(*shape, shape[-1])
    return factor @ factor.mT / shape[-1] + torch.eye(shape[-1])


MAKERS: dict[str, Any] = {
    "normal": torch.randn,
    "unit": torch.rand,
    "ints": lambda bound, *shape: torch.randint(bound, shape),
    "mask": lambda *shape: torch.rand(shape) < 0.5,
    "ordered": lambda *shape: torch.randn(shape).sort().values,
    "regions": lambda count, extent: torch.cat([torch.zeros(count, 1), boxes(count, extent)], 1),
    "boxes": boxes,
    "definite": positive_definite,
}


@dataclass
class Case:
    name: str
    inputs: str
    expression: str

    def tensors(self) -> dict[str, torch.Tensor]:
        torch.manual_seed(0)
        made: dict[str, torch.Tensor] = eval(f"dict({self.inputs})", dict(MAKERS))
        return {name: tensor.contiguous() for name, tensor in made.items()}

    def source(self, tensors: dict[str, torch.Tensor]) -> str:
        is_gradient = self.expression.startswith("grad(")
        tracked = [name for name, tensor in tensors.items() if is_gradient and tensor.is_floating_point()]
        return PROGRAM.format(
            imports="from torchvision import ops" if "ops." in self.expression else "",
            parameters=", ".join(tensors),
            tracking="; ".join(f"{name} = {name}.detach().requires_grad_()" for name in tracked),
            expression=self.expression,
        )


def read_cases(patterns: list[str]) -> list[Case]:
    lines = [line for line in CASES.read_text().splitlines() if line and not line.startswith("#")]
    cases = [Case(*(field.strip() for field in line.split(" | "))) for line in lines]
    return [case for case in cases if any(fnmatch.fnmatch(case.name, pattern) for pattern in patterns or ["*"])]


def child_seconds(words: list[object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds_a_call(runs: list[Callable[[int], float]], least: float, repeat: int) -> list[float]:
    """A run gives the processor time of some calls. The runs take turns, so that a change of load meets all alike.
    The least time of each counts, less that of a single call."""
    start_ups = [min(run(1) for _ in range(repeat)) for run in runs]
    counts = []
    for run, start_up in zip(runs, start_ups, strict=True):
        calls = 2
        while (spent := run(1 + calls) - start_up) < least:
            calls = int(calls * min(20, 1.3 * least / max(spent, 1e-6))) + 1
        counts.append(calls)
    rounds = [[run(1 + calls) for run, calls in zip(runs, counts, strict=True)] for _ in range(repeat)]
    return [(min(times[i] for times in rounds) - start_ups[i]) / counts[i] for i in range(len(runs))]


def agree(found: dict[str, torch.Tensor], expected: list[torch.Tensor]) -> bool:
    def is_close(a: torch.Tensor, b: torch.Tensor) -> bool:
        is_alike = a.shape == b.shape and a.dtype == b.dtype
        return is_alike and bool((a.double() - b.double()).norm() <= 1e-3 * b.double().norm())

    return len(found) == len(expected) and all(is_close(found[f"result.{i}"], part) for i, part in enumerate(expected))


def measure(case: Case, tsi: Path, folder: Path, least: float, repeat: int) -> list[float]:
    """Seconds a call, in tsi and in PyTorch."""
    tensors = case.tensors()
    program, inputs, outputs = folder / "case.py", folder / "in.safetensors", folder / "out.safetensors"
    program.write_text(case.source(tensors))
    save_file(tensors, inputs)
    scope: dict[str, Any] = {}
    exec(program.read_text(), scope)

    command = [tsi, "run", program, "--input", inputs, "--out", outputs, "--threads", 1, "--entry"]
    child_seconds([*command, "compute"])
    if not agree(load_file(outputs), scope["compute"](**tensors)):
        raise ValueError("the results differ")

    def run_own(calls: int) -> float:
        return child_seconds([*command, "timed", "--repeat", calls])

    def run_peer(calls: int) -> float:
        start = time.process_time()
        for _ in range(calls):
            scope["compute"](**tensors)
        return time.process_time() - start

    return seconds_a_call([run_own, run_peer], least, repeat)


def main() -> int:
    parser = options.parser(__doc__, repeat=3)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help=f"names in {CASES.name}, with * for any text")
    parser.add_argument("--seconds", type=float, default=0.1, metavar="S", help="the least time of a run")
    args = options.parse(parser)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    ratios, failures = [], 0
    print("| Operator | Inputs | tsi, ms | PyTorch, ms | tsi / PyTorch |\n| --- | --- | --- | --- | --- |")
    for case in read_cases(args.patterns):
        shapes = ", ".join("×".join(map(str, tensor.shape)) for tensor in case.tensors().values())
        try:
            with tempfile.TemporaryDirectory() as scratch:
                own, peer = measure(case, args.tsi, Path(scratch), args.seconds, args.repeat)
        except ImportError as error:
            print(f"| {case.name} | skipped without {error.name} | | | |")
        except (subprocess.CalledProcessError, ValueError) as error:
            failures += 1
            print(f"| {case.name} | failed: {getattr(error, 'stderr', str(error)).splitlines()[0]} | | | |")
        else:
            ratios.append(own / peer)
            ratio = f"**{own / peer:.2f}**" if own / peer > GOAL else f"{own / peer:.2f}"
            print(f"| {case.name} | {shapes} | {own * 1e3:.3f} | {peer * 1e3:.3f} | {ratio} |", flush=True)
    print(f"\n{sum(ratio > GOAL for ratio in ratios)} of {len(ratios)} take more than {GOAL} times PyTorch's time.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
