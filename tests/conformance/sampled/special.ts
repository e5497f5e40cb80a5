# Special functions, on both sides of each point at which their methods change.
from typing import List

import torch
from torch import Tensor


def cylinders(x: Tensor) -> List[Tensor]:
    return [
        torch.special.bessel_j0(x),
        torch.special.bessel_j1(x),
        torch.special.bessel_y0(x),
        torch.special.bessel_y1(x),
        torch.special.spherical_bessel_j0(x),
        torch.special.airy_ai(x),
    ]


def modified(x: Tensor) -> List[Tensor]:
    return [
        torch.special.i1(x),
        torch.special.i1e(x),
        torch.special.modified_bessel_i0(x),
        torch.special.modified_bessel_i1(x),
        torch.special.modified_bessel_k0(x),
        torch.special.modified_bessel_k1(x),
        torch.special.scaled_modified_bessel_k0(x),
        torch.special.scaled_modified_bessel_k1(x),
    ]


def polynomials(x: Tensor, n: Tensor) -> List[Tensor]:
    return [
        torch.special.chebyshev_polynomial_t(x, n),
        torch.special.chebyshev_polynomial_u(x, n),
        torch.special.chebyshev_polynomial_v(x, n),
        torch.special.chebyshev_polynomial_w(x, n),
        torch.special.shifted_chebyshev_polynomial_t(x, n),
        torch.special.shifted_chebyshev_polynomial_u(x, n),
        torch.special.shifted_chebyshev_polynomial_v(x, n),
        torch.special.shifted_chebyshev_polynomial_w(x, n),
        torch.special.hermite_polynomial_h(x, n),
        torch.special.hermite_polynomial_he(x, n),
        torch.special.laguerre_polynomial_l(x, n),
        torch.special.legendre_polynomial_p(x, n),
    ]


def incomplete_gamma(a: Tensor, x: Tensor) -> List[Tensor]:
    return [torch.igamma(a, x), torch.special.gammaincc(a, x)]


def zetas(x: Tensor, n: int) -> List[Tensor]:
    return [torch.polygamma(n, x), torch.special.zeta(n + 1.5, x), torch.special.zeta(n, x)]


def quantiles(p: Tensor) -> Tensor:
    return torch.special.ndtri(p)
