# For weights.py: the ways in which a product's operands come to be shared, or not.
from typing import Dict

import torch
import torch.nn.functional as F
from torch import Tensor


def layers(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    h = x.to(w["up"].dtype)
    for _ in range(1 + choice):
        h = h + torch.tanh(F.linear(h, w["up"], w["bias"]) * 0.1) @ w["down"]
    return h


def experts(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    h = x.to(w["up"].dtype)
    weight = w["up"]
    if choice == 1:
        weight = w["down"]
    elif choice == 2:
        weight = w["down"] * 2
    return F.linear(h, weight) + F.linear(h, w["stack"][choice % 2])


def written(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    weight = w["up"]
    if choice == 1:
        weight[0] = x[0] * 0.01
    for _ in range(choice):
        weight = weight[1:] if weight.size(0) > 66 else weight
    return F.linear(x.to(weight.dtype), weight)


def mapped(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    weight = w["up"] if choice < 2 else w["down"]
    return torch.vmap(lambda row: F.linear(row, weight))(x.to(weight.dtype))


def own(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    return F.linear(x.to(w["up"].dtype), w["up"], w["bias"])


def derived(x: Tensor, choice: int, w: Dict[str, Tensor]) -> Tensor:
    h = x.to(w["up"].dtype)
    return F.linear(h, w["up"] * 2) + (w["down"] @ h.t()).t()
