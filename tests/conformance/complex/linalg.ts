from typing import List

import torch
from torch import Tensor


def systems(a: Tensor, b: Tensor) -> List[Tensor]:
    definite = a @ a.mH + torch.eye(a.size(-1))
    lower = torch.linalg.cholesky(definite)
    sign, size = torch.linalg.slogdet(a)
    factors, pivots = torch.linalg.lu_factor(a)
    solved = [torch.linalg.solve(a, b), torch.cholesky_solve(b, lower)]
    solved.append(torch.linalg.lu_solve(factors, pivots, b, adjoint=True))
    return solved + [torch.linalg.inv(a), torch.linalg.det(a), sign, size, lower, factors, torch.linalg.matrix_exp(a)]


def indefinite(a: Tensor, b: Tensor, hermitian: bool) -> List[Tensor]:
    lower = a.tril(-1) + a.diagonal(0, -2, -1).real.diag_embed() * 0.1
    factors, pivots = torch.linalg.ldl_factor(lower, hermitian=hermitian)
    return [factors, pivots, torch.linalg.ldl_solve(factors, pivots, b, hermitian=hermitian)]


# A vector's phase is free, so vectors are multiplied out again.
def spectra(a: Tensor, b: Tensor) -> List[Tensor]:
    q, r = torch.linalg.qr(b)
    u, s, vh = torch.linalg.svd(b, False)
    levels, basis = torch.linalg.eigh(a, "U")
    values, vectors = torch.linalg.eig(a)
    rebuilt = [u @ vh, (basis * levels.exp().unsqueeze(-2)) @ basis.mH]
    return [q, r, s, levels, values, vectors, torch.linalg.pinv(b.mH), torch.geqrf(b)[1]] + rebuilt
