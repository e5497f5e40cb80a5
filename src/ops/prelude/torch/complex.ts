# Complex tensors, by way of their view as pairs of real numbers.


def is_complex(self: Tensor) -> bool:
    return self.dtype == torch.complex64


@getter
def is_complex(self: dtype) -> bool:
    return self == torch.complex64


def real(input: Tensor) -> Tensor:
    return torch.view_as_real(input).select(-1, 0) if input.is_complex() else input


def imag(input: Tensor) -> Tensor:
    if not input.is_complex():
        raise RuntimeError(f"imag: needs a complex tensor, not {input.dtype}")
    return torch.view_as_real(input).select(-1, 1)


@getter
def real(self: Tensor) -> Tensor:
    return torch.real(self)


@getter
def imag(self: Tensor) -> Tensor:
    return torch.imag(self)


def complex(real: Tensor, imag: Tensor) -> Tensor:
    _require_same_dtype("complex", real, imag)
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors([real, imag]), -1).contiguous())


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _require_same_dtype("polar", abs, angle)
    return torch.complex(abs * angle.cos(), abs * angle.sin())


# PyTorch gives a view that remembers to conjugate. This is a copy.
def conj(self: Tensor) -> Tensor:
    return _laid_out_like(torch.complex(self.real, -self.imag), self) if self.is_complex() else self


def conj_physical(self: Tensor) -> Tensor:
    return self.conj()


def resolve_conj(self: Tensor) -> Tensor:
    return self


def resolve_neg(self: Tensor) -> Tensor:
    return self


@method
def cfloat(self: Tensor) -> Tensor:
    return _cast(self, torch.complex64)
