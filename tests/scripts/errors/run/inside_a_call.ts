import torch
from torch import Tensor


def last(x: Tensor) -> Tensor:
    return x[x.size(0)]


def main() -> None:
    print(last(torch.ones(3)))
