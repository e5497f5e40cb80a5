# The derivatives that special functions declare. They are computed by approximations, or in several forms.


def _d_logit_self(grad: Tensor, self: Tensor, eps: Optional[float]) -> Tensor:
    slope = grad / (self * (1 - self))
    if eps is not None and eps >= 0:
        return torch.where((self < eps) | (self > 1 - eps), 0.0, slope)
    return torch.where((self < 0) | (self > 1), math.nan, slope)


# Near 0 the difference cancels, and the first terms of the series take over.
def _d_sinc_self(grad: Tensor, self: Tensor) -> Tensor:
    angle = self.double() * math.pi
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


# The slope of _positive_digamma, term by term.
def _positive_trigamma(x: Tensor) -> Tensor:
    total = torch.zeros_like(x)
    for shift in range(10):
        total = total + (x + shift).square().reciprocal()
    far = x + 10
    z = 1 / (far * far)
    series = z * (1 / 6 - z * (1 / 30 - z * (1 / 42 - z * (1 / 30 - z * (5 / 66 - z * (691 / 2730))))))
    return total + (1 + 0.5 / far + series) / far


def _d_digamma_self(grad: Tensor, self: Tensor) -> Tensor:
    x = self.double()
    direct = _positive_trigamma(torch.where(x < 0, 1 - x, x))
    sine = (torch.where(x < 0, x, 0.5) * math.pi).sin()
    return grad * torch.where(x < 0, math.pi * math.pi / (sine * sine) - direct, direct)


def _d_fake_quantize_self(grad: Tensor, in_range: Tensor) -> Tensor:
    return grad * in_range


def _d_nextafter_self(grad: Tensor, self: Tensor, other: Tensor) -> Tensor:
    return torch.where(self != other, grad, 0.0)


def _d_nextafter_other(grad: Tensor) -> Tensor:
    return _no_slope(grad)
