"""Per-example gradients of three networks' weights, for gradients.py."""

from typing import Dict

import torch
import torch.nn.functional as F
from torch import Tensor


def mlp_loss(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Tensor:
    h = F.linear(x, w["w1"], w["b1"]).relu()
    h = F.linear(h, w["w2"], w["b2"]).relu()
    return F.cross_entropy(F.linear(h, w["w3"], w["b3"]), label)


def convnet_loss(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Tensor:
    h = F.max_pool2d(F.conv2d(x, w["w1"], w["b1"], padding=1).relu(), 2)
    h = F.max_pool2d(F.conv2d(h, w["w2"], w["b2"], padding=1).relu(), 2)
    return F.cross_entropy(F.linear(h.flatten(), w["w3"], w["b3"]), label)


def rnn_loss(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Tensor:
    h = torch.zeros_like(w["b1"])
    for t in range(x.size(0)):
        h = torch.tanh(F.linear(x[t], w["w1"], w["b1"]) + F.linear(h, w["w2"], w["b2"]))
    return F.cross_entropy(F.linear(h, w["w3"], w["b3"]), label)


def mlp(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Dict[str, Tensor]:
    return torch.func.grad(mlp_loss)(w, x, label)


def convnet(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Dict[str, Tensor]:
    return torch.func.grad(convnet_loss)(w, x, label)


def rnn(w: Dict[str, Tensor], x: Tensor, label: Tensor) -> Dict[str, Tensor]:
    return torch.func.grad(rnn_loss)(w, x, label)
