import torch
from torch import Tensor, nn


def energy_of(potential: nn.Module, positions: Tensor) -> float:
    return float(potential(positions, torch.ones(positions.size(0))).sum())


def shrink(potential: nn.Module, positions: Tensor) -> int:
    turns = 0
    while energy_of(potential, positions) > 1.0:
        positions = positions / 2.0
        turns += 1
    return turns
