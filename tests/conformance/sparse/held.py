"""A module that keeps sparse matrices, and a layer that is given one."""

import torch
from torch import Tensor, nn


def propagate(adjacency: Tensor, x: Tensor) -> Tensor:
    return torch.mm(adjacency, x) if adjacency.is_sparse else adjacency @ x


class Ring(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("forwards", torch.eye(4).roll(1, 0).to_sparse(), persistent=False)
        self.register_buffer("backwards", (torch.eye(4).roll(1, 1) * 3).to_sparse_csr(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(self.forwards.size(0) // 2):
            x = propagate(self.forwards, x).tanh() + propagate(self.backwards, x)
        return x


RING = Ring().double()


def forward(edges: Tensor, weights: Tensor, x: Tensor) -> list[Tensor]:
    own = torch.sparse_coo_tensor(edges, weights, (x.size(0), x.size(0))).to(x.device)
    return [RING(x[:4].double()), torch.spmm(own, x), propagate(own.t(), x), x.T @ own, torch.tensor(own.size())]
