# Fourier transforms along the last dimension, of any length. `norm` says what the result is divided by: 0 for nothing,
# 1 for the root of the length, and 2 for the length.


# Bluestein's way for a length with a large prime factor: a convolution with a chirp, at a length that has none.
def _chirp_transform(x: Tensor, norm: int, inverse: bool) -> Tensor:
    n = x.size(-1)
    size = 4
    while size < 2 * n:
        size *= 2
    if size // 4 * 3 >= 2 * n:
        size = size // 4 * 3
    steps = prim.iota(n, x.device)
    angles = (steps * steps % (2 * n)).double() * ((math.pi if inverse else -math.pi) / n)
    chirp = torch.complex(angles.cos(), angles.sin()).to(torch.promote_types(x.dtype, torch.complex64))
    kernel = torch.cat([chirp, chirp.new_zeros([size - 2 * n + 1]), chirp[1:].flip(0)]).conj()
    spectrum = prim.fft(_pad_constant(x * chirp, [0, size - n], 0), 0) * prim.fft(kernel, 0)
    return prim.ifft(spectrum, 2)[..., :n] * (chirp / n ** (norm / 2))


def _transform_complex(x: Tensor, norm: int, inverse: bool) -> Tensor:
    if not prim.has_direct_fft(x.size(-1)):
        return _chirp_transform(x, norm, inverse)
    return prim.ifft(x, norm) if inverse else prim.fft(x, norm)


# The first n // 2 + 1 bins.
def _transform_reals(x: Tensor, norm: int) -> Tensor:
    n = x.size(-1)
    if prim.has_direct_fft(n):
        return prim.rfft(x, norm)
    spectrum = _chirp_transform(x, norm, False)[..., : n // 2 + 1]
    return torch.where(_bin_counts(n, x) == 1, spectrum.real, spectrum)


# How often each of those bins stands in the whole spectrum. One that is its own mirror image is real.
def _bin_counts(n: int, like: Tensor) -> Tensor:
    return torch.where(prim.iota(n // 2 + 1, like.device) * 2 % n == 0, 1.0, 2.0)


# From those bins to all n.
def _mirrored_spectrum(half: Tensor, n: int) -> Tensor:
    return torch.cat([half, half[..., 1 : (n + 1) // 2].flip(-1).conj()], -1)


# The inverse transform, from those bins to n real numbers.
def _restore_reals(x: Tensor, norm: int, n: int) -> Tensor:
    if prim.has_direct_fft(n):
        return prim.irfft(x, norm, n)
    return _chirp_transform(_mirrored_spectrum(x, n), norm, True).real.contiguous()
