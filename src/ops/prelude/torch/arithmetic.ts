# Element-wise arithmetic that takes several primitive steps.


def _require_factor(name: str, factor: Scalar, stored: dtype) -> None:
    if isinstance(factor, complex) and not stored.is_complex:
        raise RuntimeError(f"{name}: a tensor of {stored} cannot be scaled by a complex number")
    if isinstance(factor, float) and not _is_inexact(stored):
        raise RuntimeError(f"{name}: a tensor of {stored} cannot be scaled by the float {factor}")
    if isinstance(factor, bool) and stored != torch.bool:
        raise RuntimeError(f"{name}: only bool tensors can be scaled by a bool")


# Numbers stay as they are, and keep their precision.
def _working_operand(value: Operand, stored: dtype) -> Operand:
    if isinstance(value, Tensor):
        return _cast(_cast(value, stored), _working_dtype(stored))
    return value


def _scaled(value: Operand, factor: Scalar) -> Operand:
    if isinstance(value, Tensor):
        return value * factor
    return value * factor


def _add_scaled(first: Operand, second: Operand, factor: Scalar) -> Tensor:
    stored = torch.result_type(first, second)
    return _cast(torch.add(_working_operand(first, stored), _scaled(_working_operand(second, stored), factor)), stored)


def add(self: Tensor, other: Operand, alpha: Scalar) -> Tensor:
    _require_factor("add", alpha, torch.result_type(self, other))
    if alpha == 1:
        return torch.add(self, other)
    return _add_scaled(self, other, alpha)


def _subtract_scaled(first: Operand, second: Operand, factor: Scalar) -> Tensor:
    stored = torch.result_type(first, second)
    _refuse_bool("sub", stored)
    _require_factor("sub", factor, stored)
    if factor == 1:
        return torch.sub(first, second)
    return _add_scaled(first, second, -factor)


def sub(self: Tensor, other: Operand, alpha: Scalar) -> Tensor:
    return _subtract_scaled(self, other, alpha)


def rsub(self: Tensor, other: Operand, alpha: Scalar = 1) -> Tensor:
    return _subtract_scaled(other, self, alpha)


# The quotient of two tensors of halves is rounded before it is truncated, and that can reach the next integer.
def _divide_and_truncate(dividend: Operand, divisor: Operand) -> Tensor:
    is_real = prim.is_float_dtype(torch.result_type(dividend, divisor))
    if is_real and isinstance(divisor, Tensor) and divisor.numel() > 1:
        quotient = torch.true_divide(dividend, divisor).trunc()
        return prim.derived(quotient, "trunc_divide(self, other)", dividend, divisor)
    return torch._trunc_divide(dividend, divisor)


def div(self: Operand, other: Operand, *, rounding_mode: Optional[str] = None) -> Tensor:
    if rounding_mode is None:
        return torch.true_divide(self, other)
    if rounding_mode == "floor":
        return torch.floor_divide(self, other)
    if rounding_mode == "trunc":
        return _divide_and_truncate(self, other)
    raise RuntimeError(f"div: rounding_mode must be None, 'floor' or 'trunc', not '{rounding_mode}'")


# A 0-d tensor gives way to one with dimensions, so the order of promotion matters unless the odd one out goes last.
def _result_type_of_three(first: Tensor, second: Tensor, third: Tensor) -> dtype:
    if first.dim() > 0:
        return torch.promote_types(torch.result_type(first, second), torch.result_type(first, third))
    if second.dim() > 0:
        return torch.promote_types(torch.result_type(second, first), torch.result_type(second, third))
    return torch.promote_types(torch.result_type(third, first), torch.result_type(third, second))


def addcmul(self: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    stored = _result_type_of_three(self, tensor1, tensor2)
    _refuse_bool("addcmul", stored)
    working = _working_dtype(stored)
    scaled = _cast(tensor1, working) * _operand_tensor(value, working, None)
    return _cast(_cast(self, working) + scaled * _cast(tensor2, working), stored)


def addcdiv(self: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    _require_inexact("addcdiv", torch.result_type(tensor1, tensor2))
    stored = _result_type_of_three(self, tensor1, tensor2)
    working = _working_dtype(stored)
    return _cast(_cast(self, working) + _cast(tensor1, working) * value / _cast(tensor2, working), stored)


# Measured from the nearer end, so that weights of 0 and 1 give the ends exactly.
def lerp(self: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    _require_inexact("lerp", self.dtype)
    _require_same_dtype("lerp", self, end)
    if weight.dim() > 0:
        _require_same_dtype("lerp", self, weight)
    first = _widened(self)
    last = _widened(end)
    share = _cast(weight, first.dtype)
    change = last - first
    return _cast(torch.where(share.abs() < 0.5, first + change * share, last - change * (1 - share)), self.dtype)


def lerp(self: Tensor, end: Tensor, weight: Scalar) -> Tensor:
    _require_inexact("lerp", self.dtype)
    _require_same_dtype("lerp", self, end)
    first = _widened(self)
    last = _widened(end)
    if abs(weight) < 0.5:
        return _cast(first + (last - first) * weight, self.dtype)
    return _cast(last - (last - first) * (1 - weight), self.dtype)


# A bound that a narrow integer cannot hold would wrap. Beyond the dtype's own limit it has no effect, so stop there.
def _reachable_bound(x: Tensor, bound: Operand, is_upper: bool) -> Operand:
    if isinstance(bound, Tensor) or isinstance(bound, float):
        return bound
    if (bound <= 127 if is_upper else bound >= 0) or x.is_floating_point() or x.dtype == torch.bool:
        return bound
    limits = torch.iinfo(x.dtype)
    return min(int(bound), limits.max) if is_upper else max(int(bound), limits.min)


def clamp(self: Tensor, min: Optional[Operand] = None, max: Optional[Operand] = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp: needs min, max or both")
    result = self
    if min is not None:
        result = result.clamp_min(min)
    if max is not None:
        result = result.clamp_max(max)
    return result


def clamp_min(self: Tensor, min: Operand) -> Tensor:
    result = torch.maximum(_untracked(self), _reachable_bound(self, min, False))
    return prim.derived(result, "clamp_min(self, bound)", self, min)


def clamp_max(self: Tensor, max: Operand) -> Tensor:
    result = torch.minimum(_untracked(self), _reachable_bound(self, max, True))
    return prim.derived(result, "clamp_max(self, bound)", self, max)


def fmax(self: Tensor, other: Tensor) -> Tensor:
    return torch.where((self >= other) | other.isnan(), self, other)


def fmin(self: Tensor, other: Tensor) -> Tensor:
    return torch.where((self <= other) | other.isnan(), self, other)


def positive(self: Tensor) -> Tensor:
    _refuse_bool("positive", self.dtype)
    return self


def frac(self: Tensor) -> Tensor:
    _require_floating("frac", self.dtype)
    return self - self.trunc()


def round(self: Tensor, *, decimals: int) -> Tensor:
    if decimals == 0:
        return self.round()
    _require_floating("round with decimals", self.dtype)
    scale = math.pow(10.0, abs(decimals))
    if decimals < 0:
        return _cast((_widened(self) / scale).round() * scale, self.dtype)
    return _cast((_widened(self) * scale).round() / scale, self.dtype)


def nan_to_num(
    self: Tensor, nan: Optional[float] = None, posinf: Optional[float] = None, neginf: Optional[float] = None
) -> Tensor:
    if self.is_complex():
        return torch.complex(self.real.nan_to_num(nan, posinf, neginf), self.imag.nan_to_num(nan, posinf, neginf))
    if not self.is_floating_point():
        return self.clone()
    largest = torch.finfo(self.dtype).max
    result = torch.where(self.isnan(), 0.0 if nan is None else nan, self)
    result = torch.where(self == math.inf, largest if posinf is None else posinf, result)
    return torch.where(self == -math.inf, -largest if neginf is None else neginf, result)


def heaviside(self: Tensor, values: Tensor) -> Tensor:
    _require_same_dtype("heaviside", self, values)
    return torch.where(self == 0, values, _cast(self > 0, self.dtype))


def float_power(self: Tensor, exponent: Operand) -> Tensor:
    return torch.pow(_doubled(self), exponent)


def float_power(self: Scalar, exponent: Tensor) -> Tensor:
    return torch.pow(self, _doubled(exponent))


def ldexp(self: Tensor, other: Tensor) -> Tensor:
    stored = torch.result_type(self, other) if _is_inexact(other.dtype) else _real_dtype(self)
    return _cast(_doubled(self) * torch.exp2(_doubled(other)), stored)


def deg2rad(self: Tensor) -> Tensor:
    _refuse_complex("deg2rad", self.dtype)
    return self * (math.pi / 180)


def rad2deg(self: Tensor) -> Tensor:
    _refuse_complex("rad2deg", self.dtype)
    return self * (180 / math.pi)


def gcd(self: Tensor, other: Tensor) -> Tensor:
    stored = torch.result_type(self, other)
    if _is_inexact(stored) or stored == torch.bool:
        raise RuntimeError(f"gcd and lcm need integers, not {stored}")
    first, second = self.to(stored).abs(), other.to(stored).abs()
    larger, smaller = torch.maximum(first, second), torch.minimum(first, second)
    while bool(smaller.any()):
        done = smaller == 0
        larger, smaller = torch.where(done, larger, smaller), larger % torch.where(done, 1, smaller)
    return larger


def lcm(self: Tensor, other: Tensor) -> Tensor:
    return (self // torch.gcd(self, other).clamp_min(1) * other).abs()


def pow(self: Operand, *, exponent: Operand) -> Tensor:
    return torch.pow(self, exponent)
