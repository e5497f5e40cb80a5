# Making complex tensors, and taking them apart. The views are primitives.


def is_complex(self: Tensor) -> bool:
    return self.dtype.is_complex


@getter
def is_complex(self: dtype) -> bool:
    return self == torch.complex64 or self == torch.complex128


# The dtype of a complex one's parts. Any other stays.
def _part_dtype(whole: dtype) -> dtype:
    if not whole.is_complex:
        return whole
    return torch.float32 if whole == torch.complex64 else torch.float64


@getter
def real(self: Tensor) -> Tensor:
    return torch.real(self)


@getter
def imag(self: Tensor) -> Tensor:
    return torch.imag(self)


@setter
def real(self: Tensor, parts: Operand) -> None:
    torch.real(self).copy_(parts)


@setter
def imag(self: Tensor, parts: Operand) -> None:
    torch.imag(self).copy_(parts)


def complex(real: Tensor, imag: Tensor) -> Tensor:
    _require_same_dtype("complex", real, imag)
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors([real, imag]), -1).contiguous())


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _require_same_dtype("polar", abs, angle)
    return torch.complex(abs * angle.cos(), abs * angle.sin())


def _direction(z: Tensor) -> Tensor:
    size = z.abs()
    divisor = torch.where(size == 0, math.inf, size)
    return torch.complex(z.real / divisor, z.imag / divisor)


def sgn(self: Tensor) -> Tensor:
    return _laid_out_like(_direction(self), self) if self.is_complex() else torch.sign(self)


# |x|^2, without a root.
def _squared_size(x: Tensor) -> Tensor:
    return x.real.square() + x.imag.square() if x.is_complex() else x * x


def conj_physical(self: Tensor) -> Tensor:
    return torch._conjugate(self) if self.is_complex() else self


def resolve_conj(self: Tensor) -> Tensor:
    return self.clone() if self.is_conj() else self


def resolve_neg(self: Tensor) -> Tensor:
    return self.clone() if self.is_neg() else self


@method
def cfloat(self: Tensor) -> Tensor:
    return _cast(self, torch.complex64)


@method
def cdouble(self: Tensor) -> Tensor:
    return _cast(self, torch.complex128)


# The kernels' running products are for real numbers. Each step here doubles the reach of every element.
def _complex_cumprod(x: Tensor, dim: int) -> Tensor:
    running = torch.atleast_1d(x).movedim(dim, -1)
    reach = 1
    while reach < running.size(-1):
        running = torch.cat([running[..., :reach], running[..., :-reach] * running[..., reach:]], -1)
        reach *= 2
    return _contiguous_copy(running.movedim(-1, dim)).view(x.shape)


def _complex_product(x: Tensor, dim: int) -> Tensor:
    factors = torch.atleast_1d(x).movedim(dim, -1)
    while factors.size(-1) > 1:
        half = factors.size(-1) // 2
        factors = torch.cat([factors[..., :half] * factors[..., half : 2 * half], factors[..., 2 * half :]], -1)
    return factors.sum(-1) if factors.size(-1) == 1 else x.new_ones(factors.shape[:-1])


def _complex_log_of_sum(a: Tensor, b: Tensor) -> Tensor:
    greater, lesser = torch.where(a.real < b.real, b, a), torch.where(a.real < b.real, a, b)
    # Equal infinities have no difference.
    is_infinite = lesser.real.isinf() & (lesser.real == greater.real)
    powers = torch.where(is_infinite, lesser, 0.0).exp() + torch.where(is_infinite, greater, 0.0).exp()
    beyond = torch.where(lesser.real < 0, lesser, powers.log())
    return torch.where(is_infinite, beyond, greater + torch.where(is_infinite, 0.0, lesser - greater).exp().log1p())


# In order, since that decides which multiple of 2 pi each imaginary part gets.
def _complex_logcumsumexp(x: Tensor, dim: int) -> Tensor:
    sums = torch.atleast_1d(x).unbind(dim)
    for i in range(1, len(sums)):
        sums[i] = _complex_log_of_sum(sums[i], sums[i - 1])
    return torch.stack(sums, dim).view(x.shape) if len(sums) > 0 else x.clone()
