import math

import torch
from torch import nn


class Filter(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = 0.5 - 2j
        self.weight = nn.Parameter(torch.exp(2j * math.pi * torch.arange(3) / 7))
        self.register_buffer("matched", torch.fft.rfft(torch.arange(4.0)).conj())

    def forward(self, x):
        return torch.fft.irfft(torch.fft.rfft(x, 4) * self.matched * self.weight * self.gain)


def filtered(x):
    return Filter()(x)


def scalars(z):
    first = z[0].item()
    number = complex(z[1]) ** 2
    kinds = (
        isinstance(first, complex),
        isinstance(first, float),
        isinstance(1j, complex),
        isinstance(z.real[0].item(), complex),
    )
    text = [str(1j), str(-2.5 + 0j), repr(complex(0.0, -1e20)), f"{1j**2}"]
    return first * first + 1, first.real, number.imag, number.conjugate(), kinds, text, {1: 2, 1j: 3}[1j], bool(number)


def parts(z):
    z = z.clone()
    z.imag = z.real * 2
    return z, z.cdouble().dtype == torch.cdouble, torch.tensor([1j, 2, z[0]])


def directional(z):
    return torch.func.jvp(lambda x: (x * x.conj() + x.exp(), x.abs()), (z,), (z * (1 + 2j),))[1]


def descent(z):
    return torch.func.grad(lambda x: (x - 1j).abs().square().sum())(z)


def mapped(z):
    return torch.vmap(lambda x: torch.fft.fft(x.conj()).conj())(torch.stack([z, z * 1j]).conj())
