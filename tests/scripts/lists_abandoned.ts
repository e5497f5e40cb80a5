"""A container that ends with a loop is let go by the examples that leave. Whatever else can reach it still does."""

from typing import List

import torch
from torch import Tensor


class Cache:
    def __init__(self, rows: List[Tensor]):
        self.rows = rows


def under_another_name(n: int) -> List[Tensor]:
    kept = [torch.zeros(2), torch.ones(2)]
    rows = kept
    for i in range(10):
        rows[i % 2] = rows[0] + n
        if i >= n:
            break
    return kept


def inside_an_object(n: int) -> List[Tensor]:
    kept = [torch.zeros(2)]
    cache = Cache(kept)
    pair = (cache, [torch.ones(2)])
    for i in range(10):
        pair[1][0] = pair[1][0] * n
        pair[0].rows[0] = cache.rows[0] + pair[1][0]
        if i >= n:
            break
    return kept


def returned(n: int) -> List[Tensor]:
    rows = [torch.zeros(2)]
    for i in range(4):
        rows[0] = rows[0] + n
        if i >= n:
            return rows
    return [torch.ones(1)]


def chosen(n: int) -> List[Tensor]:
    best = [torch.zeros(1)]
    rows = [torch.ones(2)]
    for i in range(5):
        rows[0] = rows[0] + n
        if i >= n:
            if n % 2 == 1:
                best = rows
            break
    return best


def read_on_a_later_turn(n: int) -> List[Tensor]:
    rows = [torch.zeros(2)]
    found: List[Tensor] = []
    for i in range(3):
        if i == n:
            continue
        for j in range(10):
            rows[0] = rows[0] + n
            found.append(rows[0].sum())
            if i + j >= n:
                break
    return [torch.stack(found)]


def forward(n: int) -> List[List[Tensor]]:
    return [under_another_name(n), inside_an_object(n), returned(n), chosen(n), read_on_a_later_turn(n)]


def main() -> None:
    for n in range(6):
        print(forward(n))
