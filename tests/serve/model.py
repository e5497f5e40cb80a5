"""The entries that the server's tests call. `w` comes from harness.write_weights."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Summary(NamedTuple):
    total: Tensor
    count: int
    words: list[str]


def forward(x: Tensor, scale: float = 2.0) -> Tensor:
    return x * scale


def step(h: Tensor, token: int, w: dict[str, Tensor]) -> Tensor:
    h = h + w["embedding"][token]
    h = torch.tanh(F.linear(h, w["first"], w["bias"])) + h
    return torch.tanh(h @ (w["second"] * 0.5))  # The halved weight is shared work.


def sample(h: Tensor, w: dict[str, Tensor]) -> int:
    return int((F.linear(h, w["embedding"]) + torch.rand(w["embedding"].size(0))).argmax())


def generate(prompt: list[int], count: int, w: dict[str, Tensor], fail_at: int = -1) -> tuple[list[int], Tensor]:
    h = torch.zeros(w["first"].size(0))
    for token in prompt:
        h = step(h, token, w)
    tokens: list[int] = []
    while len(tokens) < count:
        if len(tokens) == fail_at:
            raise ValueError(f"failed after {tokens}")
        tokens.append(sample(h, w))
        h = step(h, tokens[-1], w)
    return tokens, h[:4]


def stream(token: int, count: int, w: dict[str, Tensor], fail_at: int = -1) -> Iterator[tuple[int, Tensor]]:
    h = torch.zeros(w["first"].size(0))
    for turn in range(count):
        if turn == fail_at:
            raise ValueError("failed in the middle")
        h = step(h, token, w)
        token = sample(h, w)
        yield token, h[:2]


def encode(tokens: list[int], w: dict[str, Tensor]) -> Tensor:
    x = F.gelu(F.linear(w["embedding"][torch.tensor(tokens)], w["first"]))
    return (x @ w["second"]).mean(0)[:4]


def churn(turns: int, w: dict[str, Tensor]) -> Tensor:
    h, halved = torch.rand(w["second"].size(0)), w["second"] * 0.5
    for _ in range(turns):
        h = torch.tanh(h @ halved) + 1
    return h


def spin(turns: int) -> int:
    state = 1
    for _ in range(turns):
        state = len(str(state * 7))
    return state


def orbit(x: float, turns: int) -> float:
    for _ in range(turns):
        x = 3.9 * x * (1.0 - x)
    return x


def ticks(count: int, pause: int = 0, width: int = 1) -> Iterator[str]:
    for turn in range(count):
        yield str(turn + spin(pause) - 1) * width


def draw() -> float:
    return float(torch.rand(1))


def hoard(size: int, turns: int = 0) -> float:
    """A tensor is freed after its last use, so this one is written to after the turns."""
    x = torch.ones(size)
    x[0] = spin(turns)
    return float(x.sum())


def repeat(count: int) -> str:
    return "x" * count


def scribble(turns: int, w: dict[str, Tensor], at: int = 30) -> float:
    """It writes to a shared argument, of which each example must see its own copy."""
    h = torch.rand(w["first"].size(0))
    for turn in range(turns):
        h = torch.tanh(F.linear(h, w["first"], w["bias"]))
        if turn == at:
            w["bias"] += h
    return float(h.sum())


def say(text: str) -> str:
    print(text)
    return text


def summarise(x: Tensor, words: list[str], grid: list[list[int]], repeat: int, note: str | None = None) -> Summary:
    return Summary(x.sum(0), sum([sum(row) for row in grid]), words * repeat + ([] if note is None else [note]))


def anything(x):
    return x + x


def same(x):
    return x


def _hidden() -> int:
    return 1
