from typing import Dict, List, Optional

from torch import Tensor


def weights(w: Dict[str, Tensor]) -> Dict[str, Tensor]:
    return w


def names(w: Dict[str, Tensor]) -> List[str]:
    return [name for name in w.keys()]


def pick(w: Dict[str, Tensor], key: str) -> float:
    return float(w[key].sum())


def sums(w: Dict[str, Tensor]) -> List[float]:
    return [float(tensor.double().sum()) for tensor in w.values()]


def flat(x: Optional[Tensor]) -> List[float]:
    assert x is not None
    numbers: List[float] = x.flatten().tolist()
    return numbers


def loose(plain: Tensor, epoch: int = 0) -> float:
    return float(plain.sum()) + epoch
