"""A model that leaves things to its host. tests/archives/record.py saves it as potential.pt."""

from typing import Optional

import torch
from torch import Tensor, nn


class Spring(nn.Module):
    offset: Optional[Tensor]  # noqa: UP045

    def __init__(self) -> None:
        super().__init__()
        self.stiffness = nn.Parameter(torch.tensor([1.0, 2.0]))
        self.offset = None

    def forward(self, positions: Tensor) -> Tensor:
        offset = self.offset
        if offset is not None:
            positions = positions - offset
        return (self.stiffness * positions * positions).sum(-1)


class Potential(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.spring = Spring()
        self.cutoff = 4.0
        self.species = ["H", "O"]
        self.register_buffer("total", torch.zeros(2), persistent=False)

    def forward(self, positions: Tensor, charges: Tensor) -> Tensor:
        """Each atom's energy."""
        return self.spring(positions.clamp(max=self.cutoff)) * charges

    @torch.jit.export
    def properties(self, data: dict[str, Tensor]) -> dict[str, Optional[Tensor]]:  # noqa: UP045
        energy = self.spring(data["positions"]).sum()
        found: dict[str, Optional[Tensor]] = {"energy": energy, "stress": None}  # noqa: UP045
        return found

    @torch.jit.export
    def add(self, x: Tensor) -> tuple[Tensor, Tensor]:
        self.total.add_(x)
        return self.total, torch.rand(1)

    @torch.jit.export
    def nearby(self, x: Tensor) -> Tensor:
        kept, count = torch.ops.host.within(x * 2, self.cutoff)
        return kept + count
