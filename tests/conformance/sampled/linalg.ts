# Factorisations, in the order and with the signs that LAPACK gives.
from typing import List, Tuple

import torch
from torch import Tensor


def eigen(a: Tensor) -> List[Tensor]:
    values, vectors = torch.linalg.eig(a)
    turned = vectors * vectors.sum(-2, keepdim=True).conj()  # A vector's sign is free.
    return [torch.view_as_real(values), torch.view_as_real(turned), torch.linalg.eigvals(a).abs()]


def indefinite(a: Tensor, b: Tensor) -> List[Tensor]:
    factors, pivots, info = torch.linalg.ldl_factor_ex(a)
    return [factors, pivots, info, torch.linalg.ldl_solve(factors, pivots, b)]


def reflectors(a: Tensor, b: Tensor) -> List[Tensor]:
    packed, tau = torch.geqrf(a)
    product = torch.ormqr(packed, tau, b, transpose=True)
    return [packed, tau, torch.linalg.householder_product(packed, tau), product, packed.ormqr(tau, b.mT, False)]


def lower_upper(a: Tensor, b: Tensor) -> List[Tensor]:
    factors, pivots, info = torch.linalg.lu_factor_ex(a)
    P, L, U = torch.lu_unpack(factors, pivots)
    from_right = torch.linalg.lu_solve(factors, pivots, b.mT, left=False)
    adjoint = torch.linalg.lu_solve(factors, pivots, b, adjoint=True)
    return [info, P, L, U, from_right, adjoint, torch.linalg.solve_ex(a, b).result]


def tensor_equations(a: Tensor, b: Tensor) -> List[Tensor]:
    cube = a.unsqueeze(1)
    return [torch.linalg.tensorinv(cube), torch.linalg.tensorsolve(cube, b[:, 0], dims=[1, 0])]


def least_squares(a: Tensor, b: Tensor, driver: str) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    return torch.linalg.lstsq(a, b, driver=driver)


def ranks(a: Tensor, tolerance: Tensor) -> List[Tensor]:
    return [torch.linalg.matrix_rank(a, atol=tolerance), torch.linalg.pinv(a, rtol=tolerance / 4)]
