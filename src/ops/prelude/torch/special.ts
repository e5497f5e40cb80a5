# Special functions, element by element.


def logit(self: Tensor, eps: Optional[float] = None) -> Tensor:
    p = _widened(_untracked(self))
    if eps is not None and eps >= 0:
        p = torch.where(p < eps, eps, p.clamp_max(1 - eps))
    return prim.derived(_cast(torch.log(p / (1 - p)), _real_dtype(self)), "logit(self, eps)", self, eps)


def sinc(self: Tensor) -> Tensor:
    angle = _widened(_untracked(self)) * math.pi
    return prim.derived(_cast(torch.where(angle == 0, 1.0, angle.sin() / angle), _real_dtype(self)), "sinc(self)", self)


# Two operands as tensors to compute on, and the dtype of a real function of them.
def _real_pair(first: Operand, second: Operand) -> Tuple[Tensor, Tensor, dtype]:
    stored = torch.result_type(first, second)
    if stored.is_complex:
        raise RuntimeError("this function is not defined for complex tensors")
    if not prim.is_float_dtype(stored):
        stored = torch.float32
    working = _working_dtype(stored)
    return _operand_tensor(first, working, None), _operand_tensor(second, working, None), stored


# A factor of zero wins over the logarithm of anything but NaN.
def _times_logarithm(factor: Tensor, argument: Tensor, plus_one: bool) -> Tensor:
    x, y = _untracked(factor), _untracked(argument)
    result = torch.where((x == 0) & (y == y), 0.0, x * (y.log1p() if plus_one else y.log()))
    return prim.derived(result, "xlogy(factor, argument, plus_one)", factor, argument, plus_one)


def xlogy(self: Operand, other: Operand) -> Tensor:
    x, y, stored = _real_pair(self, other)
    return _cast(_times_logarithm(x, y, False), stored)


def angle(self: Tensor) -> Tensor:
    if self.is_complex():
        return torch.atan2(self.imag, self.real)
    angles = torch.where(self.isnan(), math.nan, (self < 0).double() * math.pi)
    return _flat_in(self, _cast(angles, _real_dtype(self)))


def mvlgamma(self: Tensor, p: int) -> Tensor:
    if p < 1:
        raise RuntimeError(f"mvlgamma: p must be at least 1, but is {p}")
    x = _widened(self)
    terms = torch.lgamma(x.unsqueeze(-1) - _cast(prim.iota(p, x.device), x.dtype) / 2)
    return _cast(terms.sum(-1) + p * (p - 1) * math.log(math.pi) / 4, _real_dtype(self))


# The logarithm of a sum of two powers, in a base whose natural logarithm is `unit`.
def _log_of_sum(name: str, first: Tensor, second: Tensor, unit: float) -> Tensor:
    _require_floating(name, torch.result_type(first, second))
    a, b, stored = _real_pair(_untracked(first), _untracked(second))
    gap = torch.where(a == b, 0.0, (a - b).abs())  # Equal infinities have no difference.
    result = _cast(torch.maximum(a, b) + torch.log1p(torch.exp(gap * -unit)) / unit, stored)
    return prim.derived(result, "logaddexp(first, second, unit)", first, second, unit)


def logaddexp(self: Tensor, other: Tensor) -> Tensor:
    if self.is_complex() or other.is_complex():
        return _complex_log_of_sum(self, other)
    return _log_of_sum("logaddexp", self, other, 1.0)


def logaddexp2(self: Tensor, other: Tensor) -> Tensor:
    return _log_of_sum("logaddexp2", self, other, math.log(2.0))


# One step of Halley's method on erf(root) = target. Near 1, only erfc keeps enough digits.
def _refine_erfinv(root: Tensor, target: Tensor) -> Tensor:
    excess = torch.where(target < 0.5, root.erf() - target, (1 - target) - root.erfc())
    step = excess * torch.exp(root * root) * (math.sqrt(math.pi) / 2)
    return root - step / (1 + root * step)


# Winitzki's approximation has nearly three digits, and each refinement triples them.
def erfinv(self: Tensor) -> Tensor:
    target = _real_double(_untracked(self)).abs()
    logarithm = torch.log1p(-target) + torch.log1p(target)
    middle = 2 / (math.pi * 0.147) + logarithm / 2
    root = ((middle * middle - logarithm / 0.147).sqrt() - middle).clamp_min(0.0).sqrt()
    for _ in range(3):
        root = _refine_erfinv(root, target)
    result = _cast(torch.where(target == 1, math.inf, root).copysign(self), _real_dtype(self))
    return prim.derived(result, "erfinv(self)", self)


# For positive x: the recurrence moves it past 10, where the asymptotic series is good to 14 digits.
def _positive_digamma(x: Tensor) -> Tensor:
    total = torch.zeros_like(x)
    for shift in range(10):
        total = total - 1 / (x + shift)
    far = x + 10
    z = 1 / (far * far)
    series = z * (1 / 12 - z * (1 / 120 - z * (1 / 252 - z * (1 / 240 - z * (1 / 132 - z * (691 / 32760))))))
    return total + far.log() - 0.5 / far - series


def digamma(self: Tensor) -> Tensor:
    x = _real_double(_untracked(self))
    direct = _positive_digamma(torch.where(x < 0, 1 - x, x))
    reflected = torch.where(x == x.floor(), math.nan, direct - math.pi / torch.tan(math.pi * x.frac()))
    result = _cast(torch.where(x < 0, reflected, torch.where(x == 0, -1 / x, direct)), _real_dtype(self))
    return prim.derived(result, "digamma(self)", self)
