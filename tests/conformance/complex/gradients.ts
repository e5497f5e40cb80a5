from typing import List

import torch
from torch import Tensor


def weighed(y: Tensor) -> Tensor:
    turns = torch.arange(y.numel(), dtype=torch.float64).view(y.shape)
    return (y * torch.polar(turns.cos() + 2, turns)).real.sum()


def slopes(results: List[Tensor], x: Tensor) -> List[Tensor]:
    found: List[Tensor] = []
    for y in results:
        slope = torch.autograd.grad([weighed(y)], [x], retain_graph=True)[0]
        assert slope is not None
        found.append(slope)
    return found


def elements(z: Tensor) -> List[Tensor]:
    z = z.clone().requires_grad_()
    parts = [z.abs(), z.angle(), z.real, z.imag, z.conj(), z.sgn(), torch.view_as_real(z), z.real * 1j]
    formulas = [z * z.conj(), 1 / z, z.exp(), z.sqrt(), z.asin(), z.tanh(), z**z, z ** (1 + 1j), 2**z, z.sinc()]
    return slopes(parts + formulas + [z.prod(0), z.cumprod(1), z.std(), z.logsumexp(0), z.norm(), z @ z.mH], z)


def transforms(z: Tensor) -> List[Tensor]:
    z = z.clone().requires_grad_()
    x, window = z.imag, torch.hamming_window(4, dtype=z.real.dtype)
    spectrum = torch.stft(x.flatten(), 4, 2, window=window, return_complex=True)
    results = [torch.fft.fft2(z), torch.fft.ifft(z, 131), torch.fft.rfft(x), torch.fft.irfft(z), torch.fft.hfft(z, 5)]
    return slopes(results + [spectrum.abs(), torch.istft(spectrum * spectrum, 4, 2, window=window)], z)


def factorizations(z: Tensor) -> List[Tensor]:
    z = z.clone().requires_grad_()
    a, wide = z[: z.size(1)], z.mT
    definite = wide @ wide.mH
    u, s, vh = torch.linalg.svd(z, False)
    levels, basis = torch.linalg.eigh(definite)
    values, vectors = torch.linalg.eig(a)
    results = [torch.linalg.solve(a, wide), torch.linalg.det(a), torch.linalg.pinv(z), torch.linalg.cholesky(definite)]
    results.append(torch.linalg.cholesky(a + a.mH + 20 * torch.eye(a.size(0)), upper=True))
    results += list(torch.linalg.qr(z)) + list(torch.linalg.qr(wide)) + list(torch.linalg.slogdet(a))
    return slopes(results + [s, u @ vh, levels, basis.abs(), values, vectors.abs()], z)


def real_eigenvalues(z: Tensor) -> List[Tensor]:
    a = z.real[: z.size(1)].clone().requires_grad_()
    values, vectors = torch.linalg.eig(a)
    return slopes([values, vectors.abs()], a)


def writes_through_views(z: Tensor) -> List[Tensor]:
    z = z.clone().requires_grad_()
    base = z * 2
    conjugate, parts = base.conj(), base.conj().imag
    base.imag[0].mul_(3)
    conjugate[1].add_(z[0].exp())
    parts[:, 0].add_(z.real[:, 1])
    return slopes([base, conjugate, parts], z)


def seeded(z: Tensor) -> Tensor:
    z = z.clone().requires_grad_()
    (z * z).backward(z.detach() * 1j)
    z.abs().sum().backward()
    return z.grad


def second_order(z: Tensor) -> List[Tensor]:
    z = z.clone().requires_grad_()
    first = torch.autograd.grad([torch.fft.fft(z * z).abs().sum()], [z], create_graph=True)[0]
    assert first is not None
    return slopes([first], z)


def unseeded(z: Tensor) -> None:
    z.clone().requires_grad_().sum().backward()
