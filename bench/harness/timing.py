"""Timing within a process."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from statistics import median
from typing import TypeVar

import torch

from common.layers import each_gemm
from common.types import Machine

T = TypeVar("T")
WARM_UP_RUNS = 3  # TorchScript's optimiser needs that many


def timed(machine: Machine, function: Callable[[], T]) -> tuple[float, T]:
    """Seconds and result, with the garbage collector off and PyTorch's GPU work, if any, waited for."""

    def now() -> float:
        if machine.cuda and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    gc.disable()
    try:
        start = now()
        result = function()
        return now() - start, result
    finally:
        gc.enable()


def median_seconds(machine: Machine, function: Callable[[], object], repeat: int) -> float:
    """The median of `repeat` runs after the warm-up."""
    times = [timed(machine, function)[0] for _ in range(WARM_UP_RUNS + repeat)]
    return median(times[WARM_UP_RUNS:])


def sgemm_peak(machine: Machine) -> float:
    """FLOP/s of a large float32 product: the best of `torch.mm` and, on a CPU, of oneDNN."""
    n = 8192 if machine.cuda else 2048
    x = torch.randn(n, n, device=machine.device)
    products = [lambda: torch.mm(x, x)]
    if onednn := each_gemm({"x.weight": x, "x.bias": x[0]}, machine).get("onednn"):
        products.append(lambda: onednn.linear("x", x))
    return 2 * n**3 / min(timed(machine, product)[0] for product in products for _ in range(8))
