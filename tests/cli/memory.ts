from typing import Dict, List

import torch
from torch import Tensor


def square(n: int) -> int:
    x = torch.arange(n).float()
    return (torch.outer(x, x) * 2).size(0)


def listed(n: int) -> int:
    return len([n] * n)


def keyed(n: int) -> int:
    table: Dict[int, int] = {}
    for i in range(n // 4):
        table[n + i] = i
    return len(table)


def spelt(n: int) -> int:
    return len(str(n % 10) * (8 * n))


def printing(n: int) -> int:
    for _ in range(n):
        print("a line that waits until its example is written")
    return n


def returned(n: int) -> List[int]:
    return [n] * n


def product(n: int, w: Tensor) -> float:
    x = torch.ones(n, w.size(1))
    return float(sum([(x @ w[i : i + 256].t()).sum() for i in range(0, w.size(0), 256)]))


def thirds(n: int) -> Tensor:
    return torch.full([n], 1 / 3)


def size(x: Tensor) -> int:
    return x.numel()
