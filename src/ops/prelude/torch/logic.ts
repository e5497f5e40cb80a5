# Truth values: logic, classification, comparison, and choosing by a mask.


def bitwise_not(self: Tensor) -> Tensor:
    if self.dtype == torch.bool:
        return self == False
    if self.is_floating_point():
        raise RuntimeError(f"bitwise_not: needs integers or bools, not {self.dtype}")
    return self ^ -1


def logical_not(self: Tensor) -> Tensor:
    return self == False


def logical_and(self: Tensor, other: Tensor) -> Tensor:
    return self.bool() & other.bool()


def logical_or(self: Tensor, other: Tensor) -> Tensor:
    return self.bool() | other.bool()


def logical_xor(self: Tensor, other: Tensor) -> Tensor:
    return self.bool() ^ other.bool()


def isnan(self: Tensor) -> Tensor:
    return self != self


def isposinf(self: Tensor) -> Tensor:
    _refuse_complex("isposinf", self.dtype)
    return self == math.inf


def isneginf(self: Tensor) -> Tensor:
    _refuse_complex("isneginf", self.dtype)
    return self == -math.inf


def isinf(self: Tensor) -> Tensor:
    if self.is_complex():
        return (self.real.abs() == math.inf) | (self.imag.abs() == math.inf)
    return self.isposinf() | self.isneginf()


def isfinite(self: Tensor) -> Tensor:
    if self.is_complex():
        return (self.real.abs() < math.inf) & (self.imag.abs() < math.inf)
    return (self > -math.inf) & (self < math.inf)


def isreal(self: Tensor) -> Tensor:
    return self.imag == 0 if self.is_complex() else torch.ones_like(self, dtype=torch.bool)


def isclose(self: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Tensor:
    _require_same_dtype("isclose", self, other)
    if not (rtol >= 0 and atol >= 0):
        raise RuntimeError(f"isclose: tolerances cannot be negative, but rtol is {rtol} and atol is {atol}")
    close = self == other
    if equal_nan:
        close = close | (self.isnan() & other.isnan())
    if rtol == 0 and atol == 0:
        return close
    reference = _cast(other, _real_dtype(other))
    gap = (_cast(self, reference.dtype) - reference).abs()
    return close | ((gap < math.inf) & (gap <= atol + (reference * rtol).abs()))


def allclose(self: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    return bool(torch.isclose(self, other, rtol, atol, equal_nan).all())


def equal(self: Tensor, other: Tensor) -> bool:
    return self.is_same_size(other) and bool((self == other).all())


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    return torch._where(condition, input, other)


def where(condition: Tensor) -> List[Tensor]:
    return torch.nonzero(condition, as_tuple=True)


@method
def where(self: Tensor, condition: Tensor, other: Operand) -> Tensor:
    return torch._where(condition, self, other)


def _filled_where(x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    _require_mask("masked_fill", mask)
    _require_single("masked_fill", value)
    if isinstance(value, Tensor) and value.is_complex() and not x.is_complex() and x.dtype != torch.bool:
        if bool(value.imag != 0):
            raise RuntimeError(f"masked_fill: a value with an imaginary part does not fit {x.dtype}")
    return torch._where(mask, _operand_tensor(value, x.dtype, None), x)


def masked_fill(self: Tensor, mask: Tensor, value: Operand) -> Tensor:
    return _filled_where(self, mask, value).contiguous()


@method
def masked_fill_(self: Tensor, mask: Tensor, value: Operand) -> Tensor:
    return prim.assign_result(self, _filled_where(self, mask, value))
