from typing import List

import torch
from torch import Tensor


def transforms(z: Tensor, n: int, dim: int, norm: str):
    x = z.real
    return [
        torch.fft.fft(z, n, dim, norm),
        torch.fft.ifft(z, n, dim, norm),
        torch.fft.fft(x, n, dim, norm),
        torch.fft.ifft(x, n, dim, norm),
        torch.fft.rfft(x, n, dim, norm),
        torch.fft.irfft(z, n, dim, norm),
        torch.fft.hfft(z, n, dim, norm),
        torch.fft.ihfft(x, n, dim, norm),
    ]


def volumes(z: Tensor):
    x = z.imag
    whole = [torch.fft.fftn(z), torch.fft.ifft2(x)]
    return whole + [torch.fft.rfftn(x), torch.fft.irfft2(z), torch.fft.hfftn(z), torch.fft.ihfft2(x)]


# A few elements of each result, and one sum that all of them enter.
def digest(y: Tensor) -> Tensor:
    flat = y.flatten()
    weights = torch.arange(flat.size(0), dtype=torch.float64).cos() / flat.size(0) ** 0.5
    return torch.cat([flat[:: flat.size(0) // 2 + 1], (flat * weights.to(y.real.dtype)).sum(0, True)])


# Every radix, rows that fill vectors or not, and lengths that are split or padded.
def lengths(like: Tensor, rows: int, n: int, by_columns: bool) -> List[Tensor]:
    steps = torch.arange(rows * n, dtype=torch.float64)
    z = torch.complex((steps * steps * 0.001).sin(), (steps * 1.7).cos()).to(like.dtype)
    z = z.view(n, rows) if by_columns else z.view(rows, n)
    return [digest(y) for y in transforms(z, n, 0 if by_columns else 1, "ortho")]


def spectrogram(wave: Tensor, n_fft: int, hop: int, normalized: bool):
    window = torch.hamming_window(n_fft - 2, dtype=wave.real.dtype)
    spectrum = torch.stft(wave, n_fft, hop, n_fft - 2, window, normalized=normalized, return_complex=True)
    restored = torch.istft(
        spectrum * (1 + 0.5j), n_fft, hop, n_fft - 2, window, normalized=normalized, return_complex=wave.is_complex()
    )
    return spectrum, restored


def half_spectrum(x: Tensor):
    return torch.fft.rfft(x)
