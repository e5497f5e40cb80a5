"""Draws seeded inputs for the programs beside this file, saves a model in each way, and records PyTorch's answers."""

import math
import sys
import warnings
from pathlib import Path

import numpy
import torch
from torch import nn

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import record  # noqa: E402

SINGLE, DOUBLE = torch.complex64, torch.complex128
LENGTHS = [1, 2, 3, 6, 16, 35, 127, 131, 254, 400, 512, 2 * 131, 4096, 4100, 3**8, 4099, 2**13]


def numbers(*shape, dtype=SINGLE):
    return torch.view_as_complex(torch.randn(*shape, 2, dtype=dtype.to_real()).round(decimals=2))


def fourier_cases():
    for dtype, n, dim, norm in ((SINGLE, 4, 1, "backward"), (SINGLE, 5, 0, "ortho"), (DOUBLE, 2, -1, "forward")):
        yield "transforms", {"z": numbers(2, 3, dtype=dtype), "n": n, "dim": dim, "norm": norm}
    for n, norm in ((0, "ortho"), (2, "other")):
        yield "transforms", {"z": numbers(2), "n": n, "dim": 0, "norm": norm}
    for shape in ((2, 3), (2, 2, 4)):
        yield "volumes", {"z": numbers(*shape)}
    for i, n in enumerate(LENGTHS):
        for dtype in (SINGLE, DOUBLE) if n <= 512 else [(SINGLE, DOUBLE)[i // 2 % 2]]:
            rows = 1 + i % 2 if n > 512 else (1, 19, 5)[i % 3]
            by_columns = (i + (dtype == DOUBLE)) % 2 == 0
            yield "lengths", {"like": torch.zeros(0, dtype=dtype), "rows": rows, "n": n, "by_columns": by_columns}
    for wave, n_fft, hop in ((numbers(20).real, 8, 3), (numbers(2, 9).real.double(), 6, 2), (numbers(12), 7, 4)):
        yield "spectrogram", {"wave": wave, "n_fft": n_fft, "hop": hop, "normalized": hop == 2}
    for x in (torch.arange(3), numbers(3), torch.ones(4).half(), torch.ones(0)):
        yield "half_spectrum", {"x": x}


def element_cases():
    for dtype, count in ((SINGLE, 3), (DOUBLE, 4), (SINGLE, 2)):
        yield "functions", {"z": numbers(count, dtype=dtype)}
        yield "conversions", {"z": numbers(count, dtype=dtype) * 3}
        yield "reductions", {"z": numbers(2, count, dtype=dtype)}
        yield "products", {"a": numbers(count, count, dtype=dtype), "b": numbers(count, count, dtype=dtype)}
    cuts = [complex(-2, 0.0), complex(-2, -0.0), complex(0.0, 2), complex(-0.0, 2), complex(1e-9, 1e-9)]
    yield "functions", {"z": torch.tensor(cuts, dtype=DOUBLE)}
    for b in (numbers(3), numbers(1, dtype=DOUBLE), numbers(1, dtype=DOUBLE)[0], numbers(3).real.double()):
        yield "arithmetic", {"a": numbers(3), "b": b}
    yield "edges", {"z": torch.tensor([0j, complex(math.inf, 1), complex(0, math.nan), complex(-1, -math.inf)])}
    for entry in ("bessel", "greatest", "ordered", "rounded", "written_to_reals"):
        yield entry, {"z": numbers(2)}


def conjugate_cases():
    for dtype, shape in ((SINGLE, (2, 3)), (SINGLE, (3, 2)), (DOUBLE, (2, 2))):
        for entry in ("reads", "sees_later_writes", "writes"):
            yield entry, {"z": numbers(*shape, dtype=dtype)}
    for shift in (5, -5, 5):
        yield "chooses", {"z": numbers(2) + shift}
    yield "pairs", {"z": numbers(2)}


def linalg_cases():
    for dtype, batch, side in ((SINGLE, (), 2), (DOUBLE, (), 4), (DOUBLE, (2,), 2), (DOUBLE, (), 1)):
        system = {"a": numbers(*batch, side, side, dtype=dtype), "b": numbers(*batch, side, 2, dtype=dtype)}
        yield "systems", system
        yield "spectra", system
        for hermitian in (False, True):
            yield "indefinite", system | {"hermitian": hermitian}
    yield "systems", {"a": torch.ones(2, 2, dtype=SINGLE), "b": numbers(2, 1)}


def gradient_cases():
    for entry in ("elements", "transforms", "factorizations", "real_eigenvalues", "writes_through_views"):
        for shape in ((3, 2), (4, 3)):
            yield entry, {"z": numbers(*shape, dtype=DOUBLE)}
    for entry in ("seeded", "second_order", "unseeded"):
        for count in (2, 3):
            yield entry, {"z": numbers(count)}


def number_cases():
    for a, n in ((0.25, 2), (-1.5, 1), (-0.1, 3), (0.0, 0)):
        yield "arithmetic", {"a": a, "n": n}
        yield "orbit", {"a": a, "n": n}
    for dtype, count in ((SINGLE, 2), (SINGLE, 3), (DOUBLE, 2)):
        yield "listed", {"z": numbers(count, dtype=dtype)}
    numpy.save(HERE / "doubles.npy", numbers(3, dtype=DOUBLE).numpy())


def eager_cases():
    for count in (3, 4):
        yield "filtered", {"x": numbers(count).real}
        for entry in ("scalars", "parts", "directional", "descent", "mapped"):
            yield entry, {"z": numbers(count)}


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = 1 - 0.5j
        self.weight = nn.Parameter(numbers(3, 3, dtype=DOUBLE))

    def forward(self, x):
        spectrum = torch.fft.rfft(x) * self.gain + 2j
        mixed = torch.linalg.solve(self.weight, (spectrum.conj() @ self.weight).mT)
        return mixed, torch.fft.hfft(mixed), torch.fft.ihfft(x) * torch.exp(1j * x[:, :3]), spectrum.conj().imag


def main():
    warnings.simplefilter("ignore")
    programs = {
        "fourier.ts": fourier_cases,
        "elements.ts": element_cases,
        "conjugates.ts": conjugate_cases,
        "linalg.ts": linalg_cases,
        "gradients.ts": gradient_cases,
        "numbers.ts": number_cases,
        "eager.py": eager_cases,
    }
    for name, draw in programs.items():
        torch.manual_seed(0)
        cases = [{"entry": entry, "args": args} for entry, args in draw()]
        if name == "numbers.ts":
            cases.append({"entry": "listed", "args": {}, "shared": {"z": "doubles.npy"}})
        record.write(HERE / name, cases)
    model, examples = Mixer(), [{"x": numbers(2, 4, dtype=DOUBLE).real.clone()} for _ in range(2)]
    first = tuple(examples[0].values())
    record.write_model(HERE / "scripted.ts", torch.jit.save, torch.jit.script(model), examples)
    record.write_model(HERE / "traced.ts", torch.jit.save, torch.jit.trace(model, first), examples)
    exported = torch.export.export(model, first)
    record.write_model(HERE / "exported.pt2", torch.export.save, exported, examples)
    record.write_model(HERE / "decomposed.pt2", torch.export.save, exported.run_decompositions(), examples)


if __name__ == "__main__":
    main()
