# Results of each kind, for the tests of tsi.ray.Batcher. All fail for a negative number.
from enum import Enum
from typing import Any, Dict, List, NamedTuple, Optional, Tuple, Union

import torch
from torch import Tensor


class Parity(Enum):
    EVEN = "even"
    ODD = "odd"


class Pair(NamedTuple):
    count: int
    weight: float


@torch.jit.script
class Box:
    def __init__(self, side: int):
        self.side = side


def checked(n: int) -> int:
    assert n >= 0, "negative"
    return n


def numbers(n: int) -> List[int]:
    return list(range(checked(n)))


def maybe(n: int) -> Optional[float]:
    return n / 2 if checked(n) > 0 else None


def record(n: int) -> Tuple[Pair, Box, Parity]:
    return Pair(checked(n), 0.1), Box(n), Parity.EVEN if n % 2 == 0 else Parity.ODD


def table(n: int) -> Dict[str, int]:
    return {str(i): i for i in numbers(n)}


def number(n: int) -> Union[int, float]:
    if checked(n) == 1:
        return 0.5
    return n


def either(n: int) -> Union[int, bool, str, List[int], List[str], None]:
    if checked(n) == 0:
        return None
    if n == 1:
        return True
    if n == 2:
        return "two"
    if n == 3:
        return ["three"]
    if n == 4:
        return [4]
    return n


def tensor_or_reason(n: int) -> List[Union[Tensor, str]]:
    items: List[Union[Tensor, str]] = ["first"]
    if checked(n) > 0:
        items.append(torch.ones(n))
    return items


def boxes(n: int) -> Tensor:
    return torch.empty(0) if checked(n) == 0 else torch.ones(n, 2, dtype=torch.int32)


def detections(n: int) -> Dict[str, Tensor]:
    found = {"boxes": boxes(n), "score": torch.tensor(0.5)}
    if n > 2:
        found["crowd"] = torch.tensor(True)
    return found


def same(x: Tensor) -> Tensor:
    return x


def anything(x: Any) -> Any:
    return x


def described(x: Tensor) -> Tuple[List[int], int]:
    return x.shape, x.element_size()


def widths(x: List[Tensor]) -> List[int]:
    return [item.element_size() for item in x]


def field(x: Dict[str, Tensor]) -> Tensor:
    return x["a"]
