# A write to a constant lasts for the call, and for that example alone.
from typing import Dict, List, Tuple

import torch
from torch import Tensor

SEEN = [0]
BOTH = {"seen": SEEN, "other": [5]}
TOTAL = torch.zeros(2)


class Holder:
    def __init__(self, items: List[int]):
        self.items = items

    def add(self, item: int) -> None:
        self.items.append(item)


def total() -> Tensor:
    return TOTAL


def shifted(row: Tensor) -> Tensor:
    return row + TOTAL


def seen_below(depth: int) -> int:
    return len(SEEN) if depth == 0 else seen_below(depth - 1)


def forward(n: int) -> Tuple[Dict[str, List[int]], int, Tensor]:
    box = [SEEN]
    for i in range(n):
        box[0].append(i)
        total().add_(1.0)
    if n > 1:
        Holder(SEEN).add(-1)
    return BOTH, seen_below(n), torch.vmap(shifted)(torch.ones(2, 2))


def main() -> None:
    print(forward(2))
