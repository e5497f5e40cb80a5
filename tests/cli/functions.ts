"""The functions that the command line's tests call."""

from enum import Enum
from typing import Any, Dict, List, NamedTuple, Optional, Tuple, Union

import torch
from torch import Tensor


class Mode(Enum):
    FAST = "fast"
    EXACT = "exact"


class Span(NamedTuple):
    start: int
    end: int


def forward(n: int, scale: int = 2) -> int:
    return n * scale


def tensor(x: Tensor) -> Tensor:
    return x


def number(x: float) -> float:
    return x


def text(s: str, other: Optional[str] = None) -> Tuple[str, Optional[str]]:
    return s, other


def lines(items: List[str]) -> List[str]:
    return items


def named(w: Dict[str, Tensor]) -> Dict[str, Tensor]:
    return w


def either(v: Union[float, int, str]) -> str:
    if isinstance(v, int):
        return "int"
    return "float" if isinstance(v, float) else "str"


def structured(mode: Mode, span: Span, table: Dict[int, List[bool]]) -> Tuple[Mode, int, Dict[int, List[bool]]]:
    return mode, span.end - span.start, table


def parts(n: int) -> Tuple[Tensor, Dict[str, float], Optional[int], bool]:
    assert n >= 0, "n is negative"
    return torch.arange(n).to(torch.int16), {"half": n / 2}, None, n > 1


def stored(result: int) -> int:
    return result + 1


def chatty(n: int) -> int:
    print("got", n)
    print("two\nlines")
    return 10 // n


def draw(n: int = 2) -> Tensor:
    return torch.rand(n)


def spin(n: int) -> int:
    while n != 0:
        n -= 1
    return n


def shared_loop(n: int, turns: int) -> int:
    total = 0
    for i in range(turns):
        total += i
    for i in range(n):
        total += i
    return total


def big(n: int) -> int:
    print("start")
    return int(torch.arange(n).cumsum(0)[-1])


def cached(n: int) -> int:
    layers = [{"keys": torch.zeros(2048)}]
    for i in range(1000):
        layers[0]["keys"] = layers[0]["keys"] + n
        if i == n:
            break
    return n


def bulky(n: int) -> int:
    print("start")
    return int((torch.ones(1 << 20) * n).cumsum(0)[0])


def tabled(n: int, rows: int) -> int:
    if rows > 0:
        return int(torch.ones(rows)[:2].sum() * n)
    return 0


def hoisted(n: int) -> int:
    return int((torch.ones(1 << 20) * n).cumsum(0)[0])


def keyed(s: str) -> Dict[str, int]:
    return {s: 1}


def bump(n: int, counts: Tensor, seen: List[int]) -> Tuple[int, int]:
    counts.add_(n)
    seen.append(n)
    return int(counts.sum()), len(seen)


def look_up(n: int, table: Dict[str, int]) -> int:
    assert n > 0, "n comes first"
    return table["missing"] + n


def numbers(v: Union[List[int], List[float], str]) -> Union[List[int], List[float], str]:
    return v


def anything(v: Any) -> Any:
    return v


def padded(s: str) -> str:
    return s + " " * 500000
