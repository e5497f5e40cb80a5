"""Programs for which the host should seldom wait, and must not be misled for it."""

from typing import Dict, List, Tuple

import torch
from torch import Tensor


def chase(links: Tensor, turns: int) -> Tensor:
    at = links[:1]
    for turn in range(turns):
        print(turn)
        at = links[at] // links.sign()[-1]
    return at


def chase_for_ever(links: Tensor) -> Tensor:
    at = links[:1]
    while True:
        at = links[at]
    return at


def count_down(ids: Tensor, table: Tensor) -> Tensor:
    found = table[ids]
    left = int(ids[0])
    while left != 0:
        left -= 2
    return found


def count_down_in_words(ids: Tensor, table: Tensor) -> Tensor:
    found = table[ids]
    left = str(int(ids[0]))
    while left != "0":
        left = str(int(left) - 2)
    return found


def add_to_both(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    a.add_(x)
    b.add_(x)
    return a * 1000 + b


def read_all(ids: Tensor) -> int:
    total = 0
    for i in range(ids.size(0)):
        total += int(ids[i])
    return total


def read_after_writing(ids: Tensor, table: Tensor) -> List[int]:
    before = [int(ids[1]), int(table[1])]
    ids[1:].add_(10)
    table.mul_(ids[0])
    whole: List[int] = ids.tolist()
    return before + [int(ids[1]), int(table[1])] + whole


def settle(y: Tensor, rate: float, mixing: Tensor) -> Tuple[Tensor, int, str]:
    turns = 0
    while float(y.abs().max()) > 0.01:
        step = mixing @ torch.tanh(y) + y
        if y.is_cuda == mixing.is_cuda and float(step.sum()) > 0.0:
            step = step * 1.5
        y = y - rate**1.5 * step
        turns += 1
    return y, turns, str(y.device)


def widen(ids: Tensor, w: Dict[str, Tensor]) -> Tensor:
    x = w["words"][ids]
    total = x.sum()
    for turn in range(1, 60):
        total = total + torch.tanh(x.repeat(turn, 1)).mean()
    return total


def embed(ids: Tensor, w: Dict[str, Tensor]) -> Tensor:
    return torch.tanh(w["words"][ids] @ w["out"] * 0.5).sum(0)


def stall(endless: bool, ballast: str) -> int:
    text = ""
    while endless:
        text = str(len(text))
    return int(torch.full([2], len(ballast)).sum())
