# The relatives of the gamma function, computed in float64.

# B_2k / (2k)!, of the Bernoulli numbers.
_EULER_MACLAURIN = (
    1 / 6 / 2,
    -1 / 30 / 24,
    1 / 42 / 720,
    -1 / 30 / 40320,
    5 / 66 / 3628800,
    -691 / 2730 / 479001600,
    7 / 6 / 87178291200,
    -3617 / 510 / 20922789888000,
    43867 / 798 / 6402373705728000,
)


# The sum of (q + k)^-s over k, for positive q: ten terms, and the Euler-Maclaurin formula for the rest.
def _positive_zeta(s: Tensor, q: Tensor) -> Tensor:
    total = q.pow(-s)
    for k in range(1, 10):
        total = total + (q + k).pow(-s)
    far = q + 10
    first = far.pow(-s)
    rest = first * far / (s - 1) + first / 2
    slope, order = first * s / far, 1
    for coefficient in _EULER_MACLAURIN:
        rest = rest + slope * coefficient
        slope = slope * (s + order) / far * (s + order + 1) / far
        order += 2
    return total + torch.where((first == 0) & q.isfinite(), 0.0, rest)


# Hurwitz's. The terms with a negative base are the difference of two sums with positive ones.
def _zeta(s: Tensor, q: Tensor) -> Tensor:
    fraction = q - q.floor()
    result = _positive_zeta(s, torch.where(q > 0, q, fraction))
    if bool((q <= 0).any()):
        negatives = (_positive_zeta(s, q.ceil() - q) - _positive_zeta(s, 1 - q)) * (1 - 2 * (s % 2))
        reflected = torch.where(q == q.floor(), math.inf, torch.where(s == s.floor(), result + negatives, math.nan))
        result = torch.where(q <= 0, reflected, result)
    return torch.where(s == 1, math.inf, torch.where(s < 1, math.nan, result))


# The slope of _positive_digamma, term by term.
def _positive_trigamma(x: Tensor) -> Tensor:
    total = torch.zeros_like(x)
    for shift in range(10):
        total = total + (x + shift).square().reciprocal()
    far = x + 10
    z = 1 / (far * far)
    series = z * (1 / 6 - z * (1 / 30 - z * (1 / 42 - z * (1 / 30 - z * (5 / 66 - z * (691 / 2730))))))
    return total + (1 + 0.5 / far + series) / far


def _trigamma(x: Tensor) -> Tensor:
    direct = _positive_trigamma(torch.where(x < 0, 1 - x, x))
    return torch.where(x < 0, (math.pi / torch.sin(math.pi * x)).square() - direct, direct)


def polygamma(n: int, input: Tensor) -> Tensor:
    if n < 0:
        raise RuntimeError(f"polygamma: n must not be negative, but is {n}")
    if n == 0:
        return input.digamma()
    x = _real_double(_untracked(input))
    if n == 1:
        result = _trigamma(x)
    else:
        order = x.new_full([], n + 1)
        result = _zeta(order, x) * order.lgamma().exp() * (1 if n % 2 == 1 else -1)
    return prim.derived(_cast(result, _real_dtype(input)), "polygamma(n, input)", n, input)


@method
def polygamma(self: Tensor, n: int) -> Tensor:
    return torch.polygamma(n, self)


@method
def polygamma_(self: Tensor, n: int) -> Tensor:
    return prim.assign_result(self, torch.polygamma(n, self))


# The lower integral over x^a exp(-x), as a power series. It serves below a + 1.
def _lower_gamma_series(a: Tensor, x: Tensor) -> Tensor:
    term = 1 / a
    total = term
    k = 1
    while bool((term > total * 1e-17).any()):
        for _ in range(8):
            term = term * x / (a + k)
            total = total + term
            k += 1
    return total


# The upper one, as Legendre's continued fraction, by Lentz's method. It serves from a + 1.
def _upper_gamma_fraction(a: Tensor, x: Tensor) -> Tensor:
    start = x + 1 - a
    below, above = 1 / start, torch.full_like(x, math.inf)
    total, change = below, torch.zeros_like(x)
    k = 1
    while bool(((change - 1).abs() > 1e-15).any()):
        for _ in range(8):
            numerator, denominator = k * (a - k), start + 2 * k
            below, above = 1 / (denominator + numerator * below), denominator + numerator / above
            change = below * above
            total = total * change
            k += 1
    return total


# Temme's uniform expansion, for an `a` so large that the others would take thousands of terms.
def _incomplete_gamma_of_large(a: Tensor, x: Tensor, upper: bool) -> Tensor:
    excess = (x - a) / a
    # The closed forms cancel near the peak, where their series take over.
    is_near = excess.abs() < 0.02
    series = torch.zeros_like(excess)
    for k in range(10, 1, -1):
        series = 2 / k - excess * series
    eta = torch.where(is_near, excess * series.sqrt(), torch.sqrt(2 * (excess - excess.log1p())).copysign(excess))
    near = -1 / 3 + eta * (1 / 12 + eta * (-2 / 135 + eta * (1 / 864 + eta / 2835)))
    near = near + (-1 / 540 + eta * (-1 / 288 + eta / 378) + 25 / 6048 / a) / a
    far = 1 / excess - 1 / eta + (eta**-3 - excess**-3 - excess**-2 - 1 / (12 * excess)) / a
    rest = torch.where(is_near, near, far) * torch.exp(a * eta * eta / -2) * torch.rsqrt(2 * math.pi * a)
    sign = 1 if upper else -1
    return torch.erfc(sign * eta * torch.sqrt(a / 2)) / 2 + sign * rest


def _regularized_gamma(a: Tensor, x: Tensor, upper: bool) -> Tensor:
    is_large, is_low = a > 1e4, x < a + 1
    is_plain = (a > 0) & ~is_large & (x > 0) & (x < 1e300)
    # Where a loop's result is not used, it gets operands on which it ends at once.
    plain_a = torch.where(is_plain, a, 1.0)
    low = _lower_gamma_series(plain_a, torch.where(is_plain & is_low, x, 0.0))
    high = _upper_gamma_fraction(plain_a, torch.where(is_plain & ~is_low, x, 1e30))
    part = torch.where(is_low, low, high) * torch.exp(a * x.log() - x - a.lgamma())
    result = torch.where(is_low != upper, part, 1 - part)
    if bool(is_large.any()):
        result = torch.where(is_large, _incomplete_gamma_of_large(a, x, upper), result)
    is_none, is_all = (x == 0) | (a == math.inf), (a == 0) | (x == math.inf)
    result = torch.where(is_none, float(upper), torch.where(is_all, float(not upper), result))
    is_undefined = (a < 0) | (x < 0) | ((a == 0) & ~(x > 0)) | ((a == math.inf) & (x == math.inf))
    return result.masked_fill(is_undefined, math.nan)


def _incomplete_gamma(shape: Tensor, limit: Tensor, upper: bool) -> Tensor:
    stored = torch.result_type(shape, limit)
    _require_floating("igammac" if upper else "igamma", stored)
    result = _regularized_gamma(_untracked(shape).double(), _untracked(limit).double(), upper)
    return prim.derived(_cast(result, stored), "incomplete_gamma(shape, limit, upper)", shape, limit, upper)


def igamma(self: Tensor, other: Tensor) -> Tensor:
    return _incomplete_gamma(self, other, False)


def igammac(self: Tensor, other: Tensor) -> Tensor:
    return _incomplete_gamma(self, other, True)
