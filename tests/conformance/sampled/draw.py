"""Draws seeded inputs for the programs beside this file, saves some calls as models, and records PyTorch's answers."""

import math
import sys
import warnings
from pathlib import Path

import torch
from torch import nn

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import record  # noqa: E402

EDGES = [0.0, 1.0, -1.0, math.inf, -math.inf, math.nan]


def numbers(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype).round(decimals=2)


def spread(count, low, high):
    return (torch.rand(count, dtype=torch.float64) * (high - low) + low).round(decimals=3)


def special_cases():
    for count in (12, 5, 9):
        x = spread(count, -30, 30)
        # In float64, PyTorch's own Bessel and Airy functions are right to only six digits.
        yield "cylinders", {"x": x.float()}
        yield "modified", {"x": torch.cat([x, spread(3, 0, 3)])}
        yield "polynomials", {"x": spread(count, -1.3, 1.3), "n": torch.randint(-1, 14, (count,))}
        a = spread(count, 0, 1) * 10.0 ** (count // 2 - 1)
        yield "incomplete_gamma", {"a": a, "x": (a + spread(count, -2, 2) * a.sqrt()).abs()}
        yield "zetas", {"x": x / 4, "n": count // 3}
        yield "quantiles", {"p": spread(count, 0, 1) ** (count * count / 25)}
    edges = torch.tensor(EDGES)
    yield "cylinders", {"x": edges}
    yield "modified", {"x": edges}
    yield "polynomials", {"x": edges[:3, None], "n": torch.tensor([0, 3, 10])}
    yield "incomplete_gamma", {"a": edges[:, None], "x": edges}
    yield "incomplete_gamma", {"a": torch.tensor([1]), "x": torch.tensor([2])}
    yield "zetas", {"x": edges[:2], "n": -1}
    yield "quantiles", {"p": edges}


def linalg_cases():
    for batch, side in (((), 1), ((), 2), ((), 6), ((2,), 3), ((), 4)):
        a, b = numbers(*batch, side, side), numbers(*batch, side, 2)
        yield "eigen", {"a": a}
        yield "indefinite", {"a": a - torch.eye(side) * a * 0.9, "b": b}
        yield "reflectors", {"a": a[..., :3], "b": b}
        yield "lower_upper", {"a": a, "b": b}
        for driver in ("gels", "gelsy", "gelsd"):
            yield "least_squares", {"a": a[..., :2], "b": b, "driver": driver}
        yield "ranks", {"a": a, "tolerance": numbers(*batch).abs()}
        if not batch:
            yield "tensor_equations", {"a": a, "b": b}
    for a in (numbers(3, 3).tril(), torch.eye(4).roll(1, 0), torch.zeros(2, 2), torch.zeros(0, 0)):
        yield "eigen", {"a": a}
    yield "eigen", {"a": torch.tensor([[1.0, math.inf], [0.0, 1.0]])}
    yield "eigen", {"a": numbers(2, 3)}
    yield "least_squares", {"a": numbers(3, 2), "b": numbers(3, 1), "driver": "other"}


def tensor_cases():
    for rows, columns in ((2, 3), (5, 2), (4, 4)):
        x = numbers(rows, columns)
        yield "copies", {"x": x}
        yield "histograms", {"x": numbers(rows * 3, 2), "weight": numbers(rows * 3).abs(), "bins": columns}
        for reduce in ("sum", "mean", "max", "min", "prod"):
            yield "segments", {"x": x, "lengths": torch.tensor([1, 0, rows - 1]), "reduce": reduce}
        yield "hashes", {"x": x}
        yield "pooled", {"x": numbers(1, 2, rows + 3, columns + 5), "samples": torch.rand(1, 2, 2)}
        yield "normalized", {"x": x}
        yield "kept_dtypes", {"x": x, "weights": spread(columns, 0.5, 2)}
    x = numbers(2, 3)
    yield "histograms", {"x": numbers(3, 2), "weight": numbers(3), "bins": 0}
    yield "segments", {"x": x, "lengths": torch.tensor([1, 2]), "reduce": "sum"}
    for weights in (torch.tensor([1, 2, 1]), torch.ones(3)):
        yield "frequencies", {"x": x, "weights": weights}
    for start in (torch.tensor(1), torch.tensor([1]), torch.tensor(1.0)):
        yield "narrowed", {"x": x, "start": start}
    for out in (torch.zeros(0), torch.zeros(2, 3).double()):
        yield "selected", {"x": x, "out": out}
    for shape in ((0, 2, 3), (2, 0, 3), (0, 3)):
        yield "maxima", {"x": torch.zeros(shape)}
    for out in (torch.zeros(2, 3, 2), torch.zeros(2, 3, 2).double()):
        yield "joined", {"x": x, "out": out}
    for parts in (torch.tensor([2.0, 0.0]), torch.tensor([2.0, 1.0])):
        yield "filled", {"x": x, "parts": parts}


def eager_cases():
    for count, start in ((9, 0), (13, 4), (17, 8), (11, 1), (7, 0)):
        yield "widened", {"raw": torch.randint(255, (count,), dtype=torch.uint8), "start": start}
    # Ties, the smallest numbers and the largest, of both kinds.
    limits = torch.tensor([1.0625, 1.1875, 1.125, 2**-10, 3 * 2**-10, 2**-17, 464, 465, 61439, 61440, *EDGES])
    for x, codes in ((limits, range(128)), (-limits[:-1], range(128, 256)), (numbers(20) ** 5, range(0))):
        yield "float8", {"x": x, "codes": torch.tensor(codes, dtype=torch.uint8)}
    yield "float8_sum", {"x": numbers(2)}
    for count in (3, 2, 5):
        yield "narrowed", {"x": numbers(count, 2)}
        yield "directional", {"p": numbers(count), "v": numbers(count)}
        yield "second_order", {"p": numbers(count), "v": numbers(count)}
        starts, lengths = torch.randint(2, (count,)), torch.randint(1, 4, (count,))
        yield "jagged", {"x": numbers(count, 4), "starts": starts, "lengths": lengths}
        yield "pooled", {"x": numbers(1, 1, 5, count + 4), "samples": torch.rand(1, 1, 2)}
    yield "directional", {"p": numbers(3), "v": numbers(2)}


class Calls(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("compact", numbers(2, 2).to(torch.float8_e4m3fn))
        self.special, self.linalg = (record.load_source(HERE / name) for name in ("special.ts", "linalg.ts"))

    def forward(self, a, b):
        special, linalg, x = self.special, self.linalg, b[:, 0]
        results = special.cylinders(x) + special.modified(x) + special.polynomials(x, x.abs() * 3)
        results += special.incomplete_gamma(x.abs(), x.square()) + special.zetas(x.abs(), 2)
        results += linalg.eigen(a) + linalg.indefinite(a, b) + linalg.reflectors(a, b) + linalg.lower_upper(a, b)
        return (
            *results,
            *linalg.tensor_equations(a, b),
            *torch.histogram(a, 3),
            torch.t_copy(b @ self.compact.float()),
        )


def main():
    warnings.simplefilter("ignore")
    programs = {
        "special.ts": special_cases,
        "linalg.ts": linalg_cases,
        "tensors.ts": tensor_cases,
        "eager.py": eager_cases,
    }
    for name, cases in programs.items():
        torch.manual_seed(0)
        record.write(HERE / name, [{"entry": entry, "args": args} for entry, args in cases()])
    examples = [{"a": numbers(3, 3), "b": numbers(3, 2)} for _ in range(2)]
    first = tuple(examples[0].values())
    record.write_model(HERE / "traced.ts", torch.jit.save, torch.jit.trace(Calls(), first), examples)
    exported = torch.export.export(Calls(), first)
    record.write_model(HERE / "exported.pt2", torch.export.save, exported, examples)
    record.write_model(HERE / "decomposed.pt2", torch.export.save, exported.run_decompositions(), examples)


if __name__ == "__main__":
    main()
