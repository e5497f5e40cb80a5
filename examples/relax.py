"""Relaxes one molecule, along the forces of a potential that was saved. networks.py makes it.

tsi batch relax.py potential=potential.pt2 --examples molecules.jsonl
"""

import torch
from torch import Tensor, nn

RATE = 0.05
LONGEST_MOVE = 0.1


def relax(
    potential: nn.Module, elements: Tensor, positions: Tensor, tolerance: float = 0.02, limit: int = 200
) -> tuple[float, int]:
    """The energy at the end, and the number of steps."""
    steps = 0
    while True:
        positions = positions.detach().requires_grad_()
        energy = potential(elements, positions)
        (slope,) = torch.autograd.grad(energy, positions)
        if steps == limit or slope.abs().max() < tolerance:
            return float(energy.detach()), steps
        positions = positions - (RATE * slope).clamp(-LONGEST_MOVE, LONGEST_MOVE)
        steps += 1
