# Derivatives of complex views and of Fourier transforms. A complex `grad` is the conjugate of PyTorch's.


def _d_conjugate_self(grad: Tensor) -> Tensor:
    return grad.conj_physical()


def _d_real_input(grad: Tensor) -> Tensor:
    return grad


def _d_imag_input(grad: Tensor) -> Tensor:
    return torch.complex(torch.zeros_like(grad), -grad)


def _d_view_as_real_input(grad: Tensor) -> Tensor:
    return torch.complex(grad[..., 0], -grad[..., 1])


def _d_view_as_complex_input(grad: Tensor) -> Tensor:
    return torch.view_as_real(grad.conj_physical())


# The matrix of a Fourier transform is symmetric.
def _d_fft_self(grad: Tensor, norm: int) -> Tensor:
    return prim.fft(grad, norm)


def _d_ifft_self(grad: Tensor, norm: int) -> Tensor:
    return prim.ifft(grad, norm)


def _d_rfft_self(grad: Tensor, self_like: Tensor, norm: int) -> Tensor:
    n = self_like.size(-1)
    return prim.irfft(grad.conj_physical() * _bin_counts(n, grad).reciprocal(), norm, n)


def _d_irfft_self(grad: Tensor, norm: int, length: int) -> Tensor:
    return prim.rfft(grad, norm).conj_physical() * _bin_counts(length, grad)
