# The parts of a floating-point number, and rounding to a quantised grid.


class _frexp(NamedTuple):
    mantissa: Tensor
    exponent: Tensor


# In two halves, since the whole power may be out of range.
def _times_power_of_two(x: Tensor, exponent: Tensor) -> Tensor:
    half = (exponent / 2).floor()
    return x * half.exp2() * (exponent - half).exp2()


def frexp(self: Tensor) -> _frexp:
    _require_floating("frexp", self.dtype)
    x = self.detach().double()
    ordinary = x.isfinite() & (x != 0)
    guess = torch.where(ordinary, x.abs().log2().floor() + 1, 0.0)
    # The logarithm may have been rounded across a whole number.
    size = _times_power_of_two(x.abs(), -guess)
    exponent = guess + (ordinary & (size >= 1)).double() - (ordinary & (size < 0.5)).double()
    return _frexp(_cast(_times_power_of_two(self.double(), -exponent), self.dtype), exponent.int())


def nextafter(self: Tensor, other: Tensor) -> Tensor:
    stored = torch.result_type(self, other)
    _require_floating("nextafter", stored)
    limits = torch.finfo(stored)
    x, target = _cast(self.detach(), stored).double(), _cast(other.detach(), stored).double()
    mantissa, exponent = x.abs().clamp_min(limits.tiny).frexp()
    # Just below a power of two, numbers are twice as dense.
    denser = ((target < x) == (x > 0)) & (mantissa == 0.5) & (x.abs() > limits.tiny)
    gap = _times_power_of_two(torch.full_like(x, limits.eps / 2), exponent.double() - denser.double())
    moved = torch.where(x.isinf(), x.sign() * limits.max, x + gap * (target - x).sign())
    moved = torch.where(moved == 0, moved.copysign(x), moved)
    result = torch.where(x.isnan() | target.isnan(), math.nan, torch.where(x == target, target, moved))
    return prim.derived(_cast(result, stored), "nextafter(self, other)", self, other)


def _fake_quantized(x: Tensor, scale: Tensor, zero_point: Operand, least: int, most: int) -> Tensor:
    _require_floating("fake_quantize", x.dtype)
    if least > most:
        raise RuntimeError(f"fake_quantize: quant_min ({least}) is above quant_max ({most})")
    levels = (_working(x) * scale.reciprocal()).round() + zero_point
    result = _cast((levels.clamp(least, most) - zero_point) * scale, x.dtype)
    return prim.derived(result, "fake_quantize(self, in_range)", x, (levels >= least) & (levels <= most))


def fake_quantize_per_tensor_affine(
    input: Tensor, scale: Operand, zero_point: Operand, quant_min: int, quant_max: int
) -> Tensor:
    step = _operand_tensor(scale, torch.float32, input.device)
    return _fake_quantized(input, step, zero_point, quant_min, quant_max)


def fake_quantize_per_channel_affine(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: int, quant_max: int
) -> Tensor:
    axis, rank = prim.wrap_dim(axis, input.dim()), input.dim()
    return _fake_quantized(input, _along(scale, axis, rank), _along(zero_point, axis, rank), quant_min, quant_max)
