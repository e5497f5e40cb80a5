"""Saves the models below as the archives in this folder, with examples and what PyTorch computes for them.

It needs PyTorch; the tests that use its files do not. All arithmetic is exact, so results compare as text.
"""

import enum
import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, Optional

import torch
from torch import Tensor, nn

HERE = Path(__file__).parent


def floats(x: Tensor) -> list[float]:
    values: list[float] = x.flatten().double().tolist()
    return values


def linear(rows):
    layer = nn.Linear(len(rows[0]), len(rows))
    layer.weight.data = torch.tensor(rows, dtype=torch.float32)
    layer.bias.data = torch.arange(len(rows), dtype=torch.float32)
    return layer


class Tally(nn.Module):
    def __init__(self, step: int):
        super().__init__()
        self.step = step
        self.calls = 0

    def forward(self) -> int:
        self.calls += self.step
        return self.calls


class Stream(nn.Module):
    """State of every kind. The two tallies have one class, and each its own step and count."""

    last: Optional[Tensor]  # noqa: UP045
    history: list[float]
    seen: dict[int, int]

    def __init__(self):
        super().__init__()
        flat = torch.arange(6.0)
        self.register_buffer("flat", flat)
        self.register_buffer("turned", flat.view(2, 3).t())
        self.first, self.second = Tally(1), Tally(10)
        self.last = None
        self.history = []
        self.seen = {}

    def forward(self, x: Tensor, turns: int = 1) -> tuple[list[float], list[float], list[int], list[float], int]:
        change = x.sum() * 0
        for _ in range(turns):
            self.flat[: x.numel()].add_(x)
            last = self.last
            if last is not None:
                change = self.turned.sum() - last
            self.last = self.turned.sum()
            self.history.append(float(x[0]))
            self.seen[x.numel()] = self.seen.get(x.numel(), 0) + 1
            if bool(x[0] > 0):
                self.first()
            else:
                self.second()
        return floats(self.turned), floats(change), [self.first(), self.second()], self.history, len(self.seen)

    @torch.jit.export
    def rarely(self, x: Tensor) -> float:
        if bool(x[0] < 0):
            return torch.q_scale(x)
        if bool(x[0] == 0):
            raise ValueError(f"{x.numel()} values start with zero")
        return float(x[0])


class Memory(nn.Module):
    """Each method leaves something that only a later call can tell from its optimised form."""

    kept: list[Tensor]
    evens: list[int]
    odds: list[int]

    def __init__(self):
        super().__init__()
        self.register_buffer("start", torch.ones(2))
        self.a, self.b, self.log, self.earlier = (torch.zeros(2) for _ in range(4))
        self.kept, self.evens, self.odds = [], [], []

    def forward(self, x: Tensor) -> list[list[float]]:
        before = self.b * 2
        self.a += x
        after = self.b * 2
        self.log[:1].add_(1)
        self.evens.append(len(self.odds))
        tensors = [before, after, self.a, self.start, self.log, self.earlier] + self.kept
        return [floats(tensor) for tensor in tensors] + [[float(len(self.evens)), float(len(self.odds))]]

    @torch.jit.export
    def clear(self) -> None:
        self.a, self.b = torch.zeros(2), torch.zeros(2)
        self.evens, self.odds = [0], [0]

    @torch.jit.export
    def join(self) -> None:
        self.b = self.a

    @torch.jit.export
    def restart(self) -> None:
        self.a = self.start.clone()

    @torch.jit.export
    def keep(self, x: Tensor, xs: list[Tensor]) -> None:
        self.b = x[:]
        self.kept = xs

    @torch.jit.export
    def extend(self, turns: int) -> None:
        log = self.log
        for _ in range(turns):
            self.earlier = log
            log = torch.cat([log, self.start])
        self.log = log

    @torch.jit.export
    def fail(self) -> None:
        self.odds.append(1)
        raise ValueError("after a change")


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        pass


class Pool(enum.Enum):
    SUM = 1
    MAX = 2


class Range(NamedTuple):
    low: float
    high: float


@torch.jit.script
class Shift:
    def __init__(self, by: Tensor):
        self.by = by
        self.depth = 0

    def __enter__(self):
        self.depth += 1

    def __exit__(self, kind: Any, value: Any, traceback: Any):
        self.depth += 10

    def apply(self, x: Tensor) -> Tensor:
        return x + self.by


class Packed(nn.Module):
    """Its weight is saved in another form, and comes back transposed."""

    def __init__(self):
        super().__init__()
        self.weight = torch.tensor([[1.0, 2.0], [3.0, 4.0]])

    @torch.jit.export
    def __getstate__(self) -> tuple[Tensor, bool]:
        return (self.weight * 2).t().contiguous().to(torch.int8), self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, bool]) -> None:
        self.weight = (state[0].float() / 2).t()
        self.training = state[1]

    def forward(self, input: Tensor) -> Tensor:
        return input @ self.weight + self.weight.stride(1)

    @torch.jit.export
    def listed(self, x: Tensor) -> list[float]:
        return floats(self.forward(x))


def doubled(x: Tensor) -> Tensor:
    return x * 2


class Parts(nn.Module):
    """Every kind of submodule, class and constant."""

    stage: Stage
    limits: Range

    def __init__(self):
        super().__init__()
        self.stage = linear([[1, 0], [1, 1]])
        self.layers = nn.ModuleList([linear([[0, 1], [1, 0]]), nn.ReLU(), Packed(), linear([[2, 0], [0, 2]])])
        self.heads = nn.ModuleDict({"left-hand": nn.Identity(), "right": nn.ReLU()})
        self.shift = Shift(torch.tensor(1.0))
        self.pool = Pool.MAX
        self.limits = Range(-8.0, 20.0)
        self.labels = ["zero", "één"]

    def forward(self, x: Tensor, choice: int, head: str = "right") -> tuple[list[float], list[float]]:
        layer: Stage = self.layers[choice]
        ending: Stage = self.heads[head]
        later = torch.jit.fork(doubled, x)
        y = ending.forward(layer.forward(self.stage.forward(self.shift.apply(x))))
        y = y.clamp(self.limits.low, self.limits.high)
        return floats(y.amax(0) if self.pool == Pool.MAX else y.sum(0)), floats(torch.jit.wait(later))

    @torch.jit.export
    def host(self, n: int, text: str) -> tuple[list[int], str, float, int]:
        steps = [i for i in range(n, -3, -2)]
        guard = Shift(torch.zeros(1))
        with guard:
            steps += [guard.depth, n // 2, n % 3, max(steps)]
        text = f"{text[1:].upper()}-{self.labels[n % 2]}-ß" + "%d" % n  # noqa: UP031
        return steps[1:] + [guard.depth], text, n / 4, 1 if text in self.labels or n in steps[:1] else 0


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = linear([[1, 2], [3, -4]])
        self.drop = nn.Dropout(0.5)

    def forward(self, x):
        y = self.drop(self.layer(x.view(x.size(0) // 2, 2)))
        return torch.relu(y + torch.ones(x.size(0) // 2, 1, device="cpu")).view(-1)


class Old(nn.Module):
    def forward(self, x: Tensor, by: int) -> tuple[list[float], list[float], bool, float]:
        return floats(x / by), floats(x.float() / by), torch.full([1], by).is_floating_point(), x.numel() / by


class Hooked(nn.Module):
    """It is saved in training mode, and has hooks of each kind."""

    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(1, eps=1e-30)
        self.register_forward_pre_hook(scale_input)
        self.register_forward_pre_hook(check_input)
        self.register_forward_hook(append_length)
        self.register_forward_hook(check_output)

    def forward(self, x: Tensor, text: str) -> list[float]:
        with torch.autograd.profiler.record_function("norm"):
            y = self.norm(x.view(-1, 1))
        return floats(y) + [float(len(text)), 1.0 if self.training else 0.0]


def scale_input(module, inputs: tuple[Tensor, str]) -> tuple[Tensor, str]:
    return inputs[0] * 2, f"{inputs[1]}{0.5 * inputs[0].numel()}"


def check_input(module, inputs: tuple[Tensor, str]) -> None:
    assert inputs[0].numel() < 4


def append_length(module, inputs: tuple[Tensor, str], output: list[float]) -> list[float]:
    return output + [float(len(inputs[1]))]


def check_output(module, inputs: tuple[Tensor, str], output: list[float]) -> None:
    assert len(output) > 0


class Filled(nn.Module):
    """Its hooks return None for some inputs only."""

    def __init__(self):
        super().__init__()
        self.register_forward_pre_hook(fill_input)
        self.register_forward_hook(drop_large)

    def forward(self, n: Optional[int]) -> int:  # noqa: UP045
        return -1 if n is None else n


def fill_input(module, inputs: tuple[Optional[int]]) -> Optional[int]:  # noqa: UP045
    return 7 if inputs[0] is None else None


def drop_large(module, inputs: tuple[Optional[int]], output: int) -> Optional[int]:  # noqa: UP045
    return 0 if output > 10 else None


class Copied(nn.Module):
    """Every call writes to all that it is given, and only the writes to the tensor reach another."""

    def __init__(self):
        super().__init__()
        self.register_forward_pre_hook(spoil_input)
        self.register_forward_hook(append_sizes)
        self.register_forward_hook(spoil_output)

    def forward(self, x: Tensor, rows: dict[str, list[int]]) -> list[int]:
        rows["a"].append(9)
        return [int(x), len(rows), len(rows["a"])]


def spoil_input(module, inputs: tuple[Tensor, dict[str, list[int]]]) -> None:
    inputs[0].add_(1)
    inputs[1]["a"].append(5)
    inputs[1]["new"] = [0]


def spoil_output(module, inputs: tuple[Tensor, dict[str, list[int]]], output: list[int]) -> None:
    output.append(-1)


def append_sizes(module, inputs: tuple[Tensor, dict[str, list[int]]], output: list[int]) -> list[int]:
    return output + [int(inputs[0]), len(inputs[1]["a"])]


HALF = torch.tensor(0.5, dtype=torch.float64)


def half(constant: Tensor = HALF) -> Tensor:
    return constant


def scaled(x: Tensor, by: Optional[Tensor] = HALF) -> Tensor:  # noqa: UP045
    return x if by is None else x * by


def scaled_pair(pair: tuple[Tensor, Tensor]) -> Tensor:
    return pair[0] * pair[1]


class Scale(nn.Module):
    def forward(self, x: Tensor, by: Tensor) -> Tensor:
        return scaled(x, by)


class Corners(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = Scale()

    def forward(self, x: Tensor) -> list[bool]:
        """Where a constant still acts as a number."""
        total = x.sum()
        results = [scaled(total), total * half(), self.scale(total, half()), self.scale(total, total.double())]
        results += [scaled_pair((total, half())), half() * total]
        return [result.dtype == torch.float32 for result in results]

    @torch.jit.export
    def parse(self, text: str, as_int: bool) -> float:
        return float(int(text)) if as_int else float(text)

    @torch.jit.export
    def gradient(self, x: Tensor) -> Tensor:
        return x.grad


def record_modes():
    """Archives whose training mode is only for tests/cli/archives_test.sh to ask about."""
    dropping = torch.jit.trace(Plain(), torch.ones(4), check_trace=False)
    (HERE / "training_trace.pt").write_bytes(saved(dropping.eval()))
    (HERE / "training_linear.pt").write_bytes(saved(torch.jit.trace(linear([[1]]), torch.ones(1))))


def with_numbers(x):
    """A trace makes each of these numbers a tensor."""
    total = x.sum()
    return torch.stack([total * 0.5, total + 1.5, (total - 0.25) / 2.0, total.int() * 3 / 4])


def saved(module, version=None, extra_files=None):
    """The archive without its debugging records, which hold this machine's paths."""
    whole, stripped = io.BytesIO(), io.BytesIO()
    torch.jit.save(module, whole, extra_files)
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(stripped, "w") as new:
        for entry in old.infolist():
            if not entry.filename.endswith((".debug_pkl", "serialization_id")):
                is_version = version and entry.filename.endswith("/version")
                new.writestr(
                    zipfile.ZipInfo(entry.filename), version if is_version else old.read(entry), entry.compress_type
                )
    return stripped.getvalue()


def plain(result):
    if isinstance(result, Tensor):
        return {"dtype": str(result.dtype).removeprefix("torch."), "shape": list(result.shape), "data": result.tolist()}
    return result


def read_tensor(value):
    if isinstance(value, dict):
        return torch.tensor(value["data"], dtype=getattr(torch, value["dtype"]))
    return torch.tensor(value)


def outcome(archive, entry, example):
    method = torch.jit.load(io.BytesIO(archive))
    for name in entry.split("."):
        method = getattr(method, name)
    arguments = {name: read_tensor(value) if name == "x" else value for name, value in example.items()}
    try:
        # Hooks see only positional arguments.
        return {"result": plain(method(*arguments.values()) if entry == "__call__" else method(**arguments))}
    except (RuntimeError, torch.jit.Error):
        return {"error": ""}


def record(name, archive, entries):
    (HERE / f"{name}.pt").write_bytes(archive)
    for entry, examples in entries.items():
        results = [outcome(archive, entry, example) for example in examples]
        for suffix, lines in ("jsonl", examples), ("out", results):
            text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
            (HERE / f"{name}.{entry}.{suffix}").write_text(text)


def record_steps():
    """Calls of one instance, each as [method, arguments, result], with "error" for the result of one that fails."""
    (HERE / "memory.pt").write_bytes(saved(torch.jit.script(Memory().eval())))
    module = Memory()  # Not the archive: TorchScript's optimiser wrongly makes one thing of each pair in `clear`.
    changes = {"clear": {}, "join": {}, "restart": {}, "extend": {"turns": 3}, "fail": {}}
    changes["keep"] = {"x": [7.0, 8.0], "xs": [[1.0], [2.0, 3.0]]}
    look = ("forward", {"x": [1.0, 2.0]})
    lines = []
    for method, arguments in [call for change in changes.items() for call in (look, change, look)]:
        tensors = {name: torch.tensor(value) if name == "x" else value for name, value in arguments.items()}
        if "xs" in arguments:
            tensors["xs"] = [torch.tensor(row) for row in arguments["xs"]]
        try:
            result = getattr(module, method)(**tensors)
        except ValueError:
            result = "error"
        lines.append(json.dumps([method, arguments, result]))
    (HERE / "memory.steps.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def record_potential():
    sys.path.append(str(HERE.parent / "library"))
    from potential import Potential

    torch.library.define("host::within", "(Tensor x, float limit, *, bool strict=False) -> (Tensor, int)")
    extra_files = {"config.json": '{"units": "Å"}', "table.bin": b"\xff\x00\x01"}
    (HERE / "potential.pt").write_bytes(saved(torch.jit.script(Potential().eval()), extra_files=extra_files))


def main():
    record_potential()
    record_steps()
    streams = [([1.0, 2.0], 3), ([-1.0], 2), ([4.0, 0.0, 1.0], 0), ([2.0] * 7, 1), ([1.0, 2.0], 3)]
    record(
        "stream",
        saved(torch.jit.script(Stream().eval())),
        {
            "forward": [{"x": x, "turns": turns} for x, turns in streams] + [{"x": [5.0]}],
            "rarely": [{"x": [2.0]}, {"x": [-1.0]}, {"x": [0.0, 1.0]}, {"x": [3.0, 1.0]}],
            "second.forward": [{}, {}],
        },
    )
    rows = [[1.0, -2.0], [-3.0, 4.0], [0.0, 1.0]]
    record(
        "parts",
        saved(torch.jit.script(Parts().eval())),
        {
            "forward": [{"x": rows[: 1 + i % 3], "choice": i} for i in range(5)]
            + [{"x": rows[:1], "choice": 0, "head": head} for head in ("left-hand", "absent")],
            "host": [{"n": n, "text": "abc"} for n in (0, 3, 6)],
            "layers.2.listed": [{"x": rows}, {"x": rows[1]}],
        },
    )
    pairs = {"forward": [{"x": [float(i - 2) for i in range(n)]} for n in (2, 6, 3, 4)]}
    record("traced", saved(torch.jit.trace(Plain().eval(), torch.ones(4))), pairs)
    record("frozen", saved(torch.jit.freeze(torch.jit.script(Plain().eval()))), pairs)
    divisions = {"forward": [{"x": [7, -7], "by": 2}, {"x": plain(torch.tensor([1.0])), "by": 4}]}
    record("version_3", saved(torch.jit.script(Old()), "3"), divisions)
    record("numbers", saved(torch.jit.trace(with_numbers, torch.ones(2))), pairs)
    texts = [{"x": [-1.0, 1.0], "text": "né"}, {"x": [1.0, 3.0, 1.0, 3.0], "text": ""}]
    record("hooked", saved(torch.jit.script(Hooked())), {"__call__": texts, "forward": texts})
    record("filled", saved(torch.jit.script(Filled().eval())), {"__call__": [{"n": n} for n in (None, 4, 11)]})
    tables = [{"x": [n], "rows": {"a": [1] * n}} for n in (1, 3)]
    record("copied", saved(torch.jit.script(Copied().eval())), {"__call__": tables})
    numerals = ["12", " 12", "12 ", "1_2", "0x10", "-3", "+3", "1e3", "1e999", "", "٣", "9" * 20]
    record(
        "corners",
        saved(torch.jit.script(Corners().eval())),
        {
            "forward": [{"x": [1.0, 2.0]}],
            "parse": [{"text": text, "as_int": as_int} for text in numerals for as_int in (True, False)],
            "gradient": [{"x": [1.0]}],
        },
    )
    record_modes()


if __name__ == "__main__":
    main()
