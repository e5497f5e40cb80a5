"""`int(x[i, j])` reads the element without making the view, and must give what the two operators would."""

import torch
from torch import Tensor


def read(x: Tensor, i: int, j: int) -> str:
    view = x[i, j]
    assert float(x[i, j]) == float(view) and int(x[i, j]) == int(view) and bool(x[i, j]) == bool(view)
    return f"{x[i, j].item()} {int(x[i][j])} {float(x.t()[j, i])} {bool(x[i, j])}"


def forward(rows: int, i: int, j: int, kind: int) -> List[str]:
    x = (torch.arange(rows * 4).reshape(rows, 4) * 1.5 - 3)[:, 1:]
    kinds = [x, x.double(), x.long(), x.int(), x.half(), x > 0, x.unsqueeze(2)]
    lone = kinds[kind]
    return [str(float(lone[i, j])), read(x, i, j), read(x.long(), -1, j), read(kinds[kind % 6], i, j)]


def main() -> None:
    for kind in range(7):
        print(forward(3, 1, -2, kind))
