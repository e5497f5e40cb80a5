# The functions that the tests of the C library and the Python package call.
from enum import Enum
from typing import Any, Dict, List, NamedTuple, Optional, Tuple, Union

import torch
from torch import Tensor


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Pair(NamedTuple):
    count: int
    weight: float


@torch.jit.script
class Box:
    def __init__(self, side: int):
        self.side = side


def forward(x: Tensor, w: Dict[str, Tensor], scale: float = 1.0) -> Tensor:
    h = x @ w["weight"]
    while float(h.abs().max()) > 100.0:
        h = h / 2
    return h * scale


def same(x: Tensor) -> Tensor:
    return x


def anything(x: Any) -> Any:
    return x


def typed(
    pair: Pair, colour: Colour, box: Box, table: Dict[int, List[float]], either: Union[float, int, List[int], Tensor]
) -> Tuple[Pair, Colour, Box, Dict[int, List[float]], Union[float, int, List[int], Tensor]]:
    return pair, colour, box, table, either


def total(numbers: List[int], start: Optional[int] = 100) -> int:
    return sum(numbers) + (0 if start is None else start)


def overwrite(x: Tensor, names: List[str]) -> Tuple[Tensor, int]:
    names.append("more")
    return x.add_(1), len(names)


def twice(x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
    y = x + 1
    return y, y, y.t()


def checked(n: int) -> int:
    print("checking", n)
    assert n >= 0, "negative"
    return 2 * n


def draw() -> float:
    return float(torch.rand(1))


def fill(n: int) -> Tensor:
    return torch.ones(n)


def spin(turns: int) -> int:
    state = 1
    for _ in range(turns):
        state = len(str(state * 7))
    return state


def slope(w: Tensor, scale: float) -> Optional[Tensor]:
    (w.requires_grad_().square().sum() * scale).backward()
    torch.set_grad_enabled(False)
    return w.grad


def worded(x: float) -> str:
    return "{:.2f} {}".format(x, x)


def broken() -> int:
    return "one"


def sample(x: Tensor, temperature: float = 0.0) -> Tensor:
    return x + torch.rand_like(x) * temperature if temperature > 0.0 else x


def seeded() -> float:
    torch.manual_seed(1)
    return draw()


def endless(x: float) -> float:
    """Becomes a circuit, unlike `spin`."""
    while x > 0.0:
        x = x * 0.5 + 1.0
    return x


def slow_draw(turns: int) -> float:
    return draw() * spin(turns)


def turned(z: complex) -> complex:
    return z * 1j
