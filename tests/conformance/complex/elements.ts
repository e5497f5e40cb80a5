from typing import List

import torch
from torch import Tensor


def functions(z: Tensor) -> List[Tensor]:
    powers = [z.sqrt(), z.rsqrt(), z.exp(), z.exp2(), z.expm1(), z.log(), z.log2(), z.log10(), z.log1p(), z.sigmoid()]
    circular = [z.sin(), z.cos(), z.tan(), z.asin(), z.acos(), z.atan()]
    hyperbolic = [z.sinh(), z.cosh(), z.tanh(), z.asinh(), z.acosh(), z.atanh()]
    return powers + circular + hyperbolic + [z.abs(), z.angle(), z.sgn(), z.reciprocal()]


def arithmetic(a: Tensor, b: Tensor) -> List[Tensor]:
    results = [a + b, a - b, a * b, a / b, a**b, a**2, a**-0.5, 2j**a, torch.add(a, b, alpha=1 - 2j), a * 1j + b.abs()]
    results += [a == b, torch.where(a.real > 0, a, b)]
    return results + [torch.lerp(a * 1j, a * 2j, 0.3j), torch.logaddexp(a * 1j, b * 1j)]


def edges(z: Tensor) -> List[Tensor]:
    return [z + z, z * z, z.abs(), z.isnan(), z.isinf(), z.isfinite(), z.isreal(), z.nan_to_num(), z.bool()]


def conversions(z: Tensor) -> List[Tensor]:
    filled = torch.zeros_like(z).fill_(2 - 1j)
    filled[0] = 3j
    made = [torch.full([2], 1j), torch.linspace(0, 1 + 2j, 3), z.real.long() * 1j]
    return [z.to(torch.complex128), z.to(torch.complex64), z.float(), z.long(), z.real.to(z.dtype), filled] + made


def reductions(z: Tensor) -> List[Tensor]:
    totals = [z.sum(0), z.mean(), z.prod(1), z.prod(), z.cumsum(1), z.cumprod(1), z.logsumexp(1), z.logcumsumexp(0)]
    index = torch.zeros_like(z, dtype=torch.int64)
    return totals + [z.var(1), z.std(), torch.cov(z), torch.linalg.vector_norm(z, 3.0), z.scatter_add(0, index, z)]


def products(a: Tensor, b: Tensor) -> List[Tensor]:
    convolved = torch.conv1d(a.unsqueeze(0), b[:2, :, None].expand(-1, -1, 2).contiguous(), b[0, :2], 1, 1)
    return [a @ b, a.mH @ b, torch.addmm(a, a, b, beta=1j, alpha=0.5), torch.vdot(a[0], b[0]), convolved]


def bessel(z: Tensor) -> Tensor:
    return torch.special.i1(z)


def greatest(z: Tensor) -> Tensor:
    return z.max()


def ordered(z: Tensor) -> Tensor:
    return z < 1


def rounded(z: Tensor) -> Tensor:
    return z.floor()


def written_to_reals(z: Tensor) -> Tensor:
    return z.real.clone().add_(z)
