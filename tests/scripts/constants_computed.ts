# Module-level code runs once, with Python's meaning, however it reaches a constant.
from enum import Enum
from typing import Dict, List, NamedTuple, Optional

import torch
from torch import Tensor


class Mode(Enum):
    FAST = 1
    EXACT = 2


class Span(NamedTuple):
    start: int
    end: int


class Counter:
    steps: List[int] = [1, 2]

    def __init__(self) -> None:
        self.count = 0

    def bump(self) -> None:
        self.count += 1


def fill(rows: List[List[int]]) -> int:
    for row in rows:
        row.append(len(row))
    return len(rows)


def double() -> None:
    global SIZE
    SIZE *= 2


SIZE = 2**3
SIZE += 1
double()
ROWS = [[1], [2, 3]]
FIRST = ROWS[0]
UNUSED = fill(rows=ROWS)
GRID = torch.ones(2, 2)
GRID.view(4)[::2].zero_()
torch.neg(GRID[0], out=GRID[0])
COUNTER = Counter()
COUNTER.bump()
MODES = {"quick": Mode.FAST, "slow": Mode.EXACT}
SPANS = [Span(i, i + 2) for i in range(2)]
LIMIT: Optional[float] = None
NAMES: Dict[str, int] = {}
for word in "a b".split():
    NAMES[word] = len(NAMES)


def grow(x: Tensor) -> None:
    x += 1


def main() -> None:
    print(SIZE, ROWS, COUNTER.count, MODES["slow"].name, SPANS[1].end, LIMIT, NAMES, Counter.steps)
    FIRST.append(9)
    COUNTER.bump()
    grow(GRID)
    print(ROWS, COUNTER.count, GRID.sum().item())
