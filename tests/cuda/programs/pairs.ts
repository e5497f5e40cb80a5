"""Neighbouring element-wise chains, which share a launch where they can."""

from typing import List, Tuple

import torch
from torch import Tensor


def described(x: Tensor) -> Tuple[Tensor, List[int]]:
    return x, list(x.stride())


def cell(x: Tensor, turns: int) -> Tuple[Tensor, Tensor]:
    c, h = x, x
    for turn in range(turns):
        c = torch.sigmoid(h) * c + x
        h = torch.tanh(c) * 0.5
    return c, h


def arms(x: Tensor, flags: List[bool]) -> List[Tensor]:
    c = x
    kept: List[Tensor] = []
    for flag in flags:
        if flag:
            c = torch.sigmoid(c) + x
        else:
            c = c * 0.5 - x
        kept.append(torch.tanh(c) * 2)
    return kept


def other_dtypes(ids: Tensor, by: int):
    quotient, rest = ids // 3, ids % 3
    odd = rest + 1 > 1
    chosen = odd * 2.5
    fallible, after = ids // by, ids * 2
    return quotient, rest, odd, chosen, fallible, after


def other_layouts(x: Tensor, y: Tensor):
    row = x[0]
    small = row + 1
    large = small * x
    turned = x.t()
    first = turned * 2
    second = first + y
    return described(small), described(large), described(first), described(second)


def other_devices(x: Tensor):
    number = torch.tensor(2.0, device="cpu")
    doubled = number * 2
    scaled = doubled * x
    return doubled, scaled, doubled.is_cuda, scaled.is_cuda == x.is_cuda
