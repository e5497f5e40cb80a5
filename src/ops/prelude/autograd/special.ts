# The derivatives that special functions declare. They are computed by approximations, or in several forms.


def _d_logit_self(grad: Tensor, self: Tensor, eps: Optional[float]) -> Tensor:
    slope = grad / (self * (1 - self))
    if eps is not None and eps >= 0:
        return torch.where((self < eps) | (self > 1 - eps), 0.0, slope)
    return torch.where((self < 0) | (self > 1), math.nan, slope)


# Near 0 the difference cancels, and the first terms of the series take over.
def _d_sinc_self(grad: Tensor, self: Tensor) -> Tensor:
    angle = _doubled(self) * math.pi
    is_small = angle.abs() < 1e-3
    safe = torch.where(is_small, 1.0, angle)
    slope = torch.where(is_small, angle * (angle * angle / 30 - 1 / 3), (safe.cos() - safe.sin() / safe) / safe)
    return grad * slope * math.pi


def _d_xlogy_factor(grad: Tensor, factor: Tensor, argument: Tensor, plus_one: bool) -> Tensor:
    return torch.where((factor == 0) & (argument <= -int(plus_one)), 0.0, _times_logarithm(grad, argument, plus_one))


def _d_xlogy_argument(grad: Tensor, factor: Tensor, argument: Tensor, plus_one: bool) -> Tensor:
    return grad * factor / (argument + int(plus_one))


def _d_entr_input(grad: Tensor, input: Tensor) -> Tensor:
    return grad * -(input.log() + 1)


def _d_logaddexp_first(grad: Tensor, first: Tensor, second: Tensor, unit: float) -> Tensor:
    return grad * ((first - second) * unit).sigmoid()


def _d_logaddexp_second(grad: Tensor, first: Tensor, second: Tensor, unit: float) -> Tensor:
    return grad * ((second - first) * unit).sigmoid()


def _d_erfinv_self(grad: Tensor, output: Tensor) -> Tensor:
    return (output * output).exp() * (math.sqrt(math.pi) / 2) * grad


def _d_erfcx_input(grad: Tensor, input: Tensor) -> Tensor:
    x = input.double()
    return grad * (2 * x * torch.special.erfcx(x) - 2 / math.sqrt(math.pi))


def _d_log_ndtr_input(grad: Tensor, input: Tensor) -> Tensor:
    x = input.double()
    return grad * (x * x / -2 - torch.special.log_ndtr(x)).exp() / math.sqrt(2 * math.pi)


def _d_ndtri_input(grad: Tensor, output: Tensor) -> Tensor:
    return grad * (output * output / 2).exp() * math.sqrt(2 * math.pi)


def _d_digamma_self(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.polygamma(1, self)


def _d_polygamma_input(grad: Tensor, n: int, input: Tensor) -> Tensor:
    return grad * torch.polygamma(n + 1, input)


def _d_zeta_q(grad: Tensor, s: Tensor, q: Tensor) -> Tensor:
    return grad * -s * torch.special.zeta(s + 1, q)


def _d_incomplete_gamma_limit(grad: Tensor, shape: Tensor, limit: Tensor, upper: bool) -> Tensor:
    density = torch.exp((shape - 1) * limit.log() - limit - shape.lgamma())
    return grad * (-density if upper else density)


def _d_i1_input(grad: Tensor, input: Tensor, output: Tensor) -> Tensor:
    return grad * torch.where(input == 0, 0.5, input.i0() - output / input.masked_fill(input == 0, 1.0))


def _d_i1e_input(grad: Tensor, input: Tensor, output: Tensor) -> Tensor:
    slope = torch.special.i0e(input) - output * (input.sign() + 1 / input.masked_fill(input == 0, 1.0))
    return grad * torch.where(input == 0, 0.5, slope)


def _d_fake_quantize_self(grad: Tensor, in_range: Tensor) -> Tensor:
    return grad * in_range


def _d_nextafter_self(grad: Tensor, self: Tensor, other: Tensor) -> Tensor:
    return torch.where(self != other, grad, 0.0)


def _d_nextafter_other(grad: Tensor) -> Tensor:
    return _no_slope(grad)
