"""Examples that leave a loop at different turns share one list, until something else comes to see it."""

import torch
from torch import Tensor


def squares(n: int) -> List[int]:
    found = [-n]
    for i in range(n):
        found.append(found[-1] + i * i)
    return found


def fill(into: List[int], n: int) -> None:
    if n > 0:
        into.append(n)
        fill(into, n - 1)


def counted(row: Tensor) -> Tensor:
    parts = [row]
    for i in range(3):
        parts.append(parts[-1] + i)
    return parts[-1]


def forward(n: int, k: int) -> List[List[int]]:
    rows: List[Tensor] = []
    for i in range(n):
        rows.append(torch.arange(3) * i + k)
    backwards = [int(rows[i][i % 3]) for i in range(len(rows) - 1, -1, -1)]

    resumed = squares(n)  # Those who had stopped append again.
    resumed.append(k)
    gaps: List[int] = []  # Only some append on each turn.
    for i in range(6):
        if i % (k + 1) == 0:
            gaps.append(i)
    chosen = squares(n) if k % 2 == 0 else squares(k)  # Different lists meet.
    chosen.append(len(chosen))

    held = [k]  # It is held by another list before it grows, and `late` after.
    late = squares(k)
    nested = [held, late]
    for i in range(n):
        held.append(i)
        late.append(i)
    filled: List[int] = []
    fill(filled, n)
    seen_by_some = squares(n)
    if k > 1:
        seen_by_some.reverse()
    mapped: List[int] = [0]
    if n > 0:
        mapped = torch.vmap(counted)(torch.stack(rows))[:, 1].tolist()
    return nested + [backwards, resumed, gaps, chosen, filled, seen_by_some, mapped, [squares(n)[k]]]


def main() -> None:
    print(forward(3, 2))
