"""Costly steps on a small tensor, in chains that broadcast it. Whether they go first depends on the batch's size."""

import torch
from torch import Tensor


def normalized(x: Tensor, gain: Tensor) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5) * gain


def density(x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return (x - mean) ** 2 / variance + (variance * 2).sqrt().log() + torch.exp(-mean)


def forward(rows: int, columns: int, shift: float) -> List[Tensor]:
    x = torch.arange(rows * 48).reshape(rows, 48).float().sin() + shift
    positive = torch.linspace(1, 2, columns)
    outer = torch.exp(x[:, :1] * shift) * positive.tanh()
    mixed = x.double().t() * x[:, 0].half().sigmoid()
    strides = torch.tensor(mixed.stride())
    return [normalized(x, positive).sum(0), density(x, x[0], positive).sum(0), outer.sum(0), mixed.sum(1), strides]


def main() -> None:
    for result in forward(100, 48, 0.5):
        print(result[:2])
