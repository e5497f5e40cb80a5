# What graph networks do with a sparse adjacency matrix. An edge may come twice.
from typing import List

import torch
from torch import Tensor


def products(edges: Tensor, weights: Tensor, x: Tensor) -> List[Tensor]:
    a = torch.sparse_coo_tensor(edges, weights, [x.size(0), x.size(0)])
    return [
        torch.sparse.mm(a, x),
        a @ x,
        torch.mm(a.t(), x),
        torch.mv(a, x[:, 0]),
        x.t() @ a,
        torch.sparse.addmm(x, a, x, beta=0.5, alpha=2.0),
    ]


def parts(edges: Tensor, weights: Tensor, x: Tensor) -> List[Tensor]:
    a = torch.sparse_coo_tensor(edges, weights, [x.size(0), x.size(0)]).coalesce()
    rows = a.to_sparse_csr()
    return [a.indices(), a.values(), rows.crow_indices(), rows.col_indices(), rows.values(), rows.to_dense()]


def normalized(edges: Tensor, weights: Tensor, x: Tensor) -> Tensor:
    count = x.size(0)
    a = torch.sparse_coo_tensor(edges, weights.abs(), [count, count]) * 2.0 + torch.eye(count).to_sparse()
    return torch.sparse.mm(a, x) / torch.sparse.sum(a, [1]).to_dense().unsqueeze(1) + torch.sparse.sum(a)


def aggregated(edges: Tensor, weights: Tensor, x: Tensor) -> List[Tensor]:
    rows = torch.sparse_coo_tensor(edges, weights, [x.size(0), x.size(0)]).to_sparse_csr()
    again = torch.sparse_csr_tensor(rows.crow_indices(), rows.col_indices(), rows.values(), rows.shape)
    return [torch.sparse.mm(again, x, reduce) for reduce in ["sum", "mean", "amax", "amin"]]


def gradients(edges: Tensor, weights: Tensor, x: Tensor) -> List[Tensor]:
    weights.requires_grad_()
    x.requires_grad_()
    a = torch.sparse_coo_tensor(edges, weights, [x.size(0), x.size(0)])
    loss = torch.sparse.mm(a, torch.sparse.mm(a.coalesce(), x).tanh()).square().sum() + a.to_dense().sin().sum()
    by_weights, by_x = torch.autograd.grad([loss], [weights, x])
    return [by_weights, by_x]


def inferred(edges: Tensor, weights: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(edges, weights).to_dense()


def uncoalesced(edges: Tensor, weights: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(edges, weights).values()


def outside(edges: Tensor, weights: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(edges, weights, [2, 2], check_invariants=True).to_dense()
