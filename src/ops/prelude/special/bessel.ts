# Bessel and Airy functions, computed in float64. As in PyTorch, only i1 and i1e pass a gradient on.

_EULER_GAMMA = 0.5772156649015329


# The ratio of term k to the one before it in the expansions for large x, apart from a factor of 1 / x.
def _hankel_ratio(order: float, k: int) -> float:
    return (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k)


# Hankel's P and Q, the amplitudes of the cosine and the sine, for x of 20 or more.
def _hankel_amplitudes(x: Tensor, order: float) -> Tuple[Tensor, Tensor]:
    P, Q = torch.ones_like(x), torch.zeros_like(x)
    for k in range(26, 0, -1):
        step = _hankel_ratio(order, k) / x
        P, Q = 1 - Q * step, P * step
    return P, Q


# J and Y of order 0 or 1. The phase is expanded, since subtracting pi / 4 from a large x would lose its digits.
def _far_cylinder_functions(x: Tensor, order: int) -> Tuple[Tensor, Tensor]:
    P, Q = _hankel_amplitudes(x, float(order))
    cosine, sine = x.cos() + x.sin(), x.sin() - x.cos()
    if order == 1:
        cosine, sine = sine, -cosine
    scale = (math.pi * x).rsqrt()
    return (P * cosine - Q * sine) * scale, (P * sine + Q * cosine) * scale


# The weight of J_k in Neumann's series for Y of order 0 or 1.
def _neumann_weight(k: int, order: int) -> float:
    m = k // 2
    if m == 0 or k % 2 != order:
        return 0.0
    weight = 2 / m if order == 0 else k / (m * (m + 1))
    return -weight if m % 2 == 0 else weight


# The same up to 20, by Miller's backward recurrence. It runs on J_k k! (2 / x)^k, which cannot overflow.
def _near_cylinder_functions(x: Tensor, order: int) -> Tuple[Tensor, Tensor]:
    half = x / 2
    current, above = torch.ones_like(x), torch.zeros_like(x)
    total, neumann = torch.zeros_like(x), torch.zeros_like(x)
    for k in range(56, 0, -1):
        total = (total + current * (2.0 if k % 2 == 0 else 0.0)) * half / k
        neumann = (neumann + current * _neumann_weight(k, order)) * half / k
        current, above = current - above * half * half / (k * (k + 1)), current
    total = total + current  # J_0 + 2 J_2 + 2 J_4 + ... is 1.
    J = (current if order == 0 else above * half) / total
    Y = (half.log() + (_EULER_GAMMA - order)) * J + neumann / total
    if order == 1:
        Y = Y - current / total / x
    return J, torch.where(x == 0, -math.inf, Y * (2 / math.pi))


def _cylinder_functions(x: Tensor, order: int) -> Tuple[Tensor, Tensor]:
    near_J, near_Y = _near_cylinder_functions(x, order)
    far_J, far_Y = _far_cylinder_functions(x, order)
    return torch.where(x <= 20, near_J, far_J), torch.where(x <= 20, near_Y, far_Y)


def bessel_j0(input: Tensor) -> Tensor:
    return _cast(_cylinder_functions(_real_double(input.detach()).abs(), 0)[0], _real_dtype(input))


def bessel_j1(input: Tensor) -> Tensor:
    x = _real_double(input.detach())
    return _cast(_cylinder_functions(x.abs(), 1)[0] * x.sign(), _real_dtype(input))


def bessel_y0(input: Tensor) -> Tensor:
    return _cast(_cylinder_functions(_real_double(input.detach()), 0)[1], _real_dtype(input))


def bessel_y1(input: Tensor) -> Tensor:
    return _cast(_cylinder_functions(_real_double(input.detach()), 1)[1], _real_dtype(input))


def spherical_bessel_j0(input: Tensor) -> Tensor:
    x = _real_double(input.detach())
    return _cast(torch.where(x == 0, 1.0, torch.where(x.isinf(), 0.0, x.sin() / x)), _real_dtype(input))


# exp(-|x|) I_1(x)
def _scaled_bessel_i1(x: Tensor) -> Tensor:
    size = x.abs()
    near, far = torch.ones_like(x), torch.ones_like(x)
    quarter_square = x * x / 4
    for k in range(40, 0, -1):
        near = 1 + near * quarter_square / (k * (k + 1))
    for k in range(26, 0, -1):
        far = 1 - far * _hankel_ratio(1.0, k) / size
    return torch.where(size <= 20, near * x / 2 * torch.exp(-size), far * x.sign() / torch.sqrt(2 * math.pi * size))


def i1e(input: Tensor) -> Tensor:
    result = _cast(_scaled_bessel_i1(_real_double(_untracked(input))), _real_dtype(input))
    return prim.derived(result, "i1e(input)", input)


def i1(input: Tensor) -> Tensor:
    x = _real_double(_untracked(input))
    return prim.derived(_cast(_scaled_bessel_i1(x) * x.abs().exp(), _real_dtype(input)), "i1(input)", input)


def modified_bessel_i0(input: Tensor) -> Tensor:
    return torch.i0(input.detach())


def modified_bessel_i1(input: Tensor) -> Tensor:
    return torch.special.i1(input.detach())


# exp(x) K(x) for x of 2 or more. That is the integral of exp(-s^2) cosh(order t) dt, where s^2 = x (cosh t - 1).
# Taken over s it is smooth enough for the trapezoidal rule to give every digit.
def _far_scaled_bessel_k(x: Tensor, order: float) -> Tensor:
    step = 0.3
    root = x.sqrt() * math.sqrt(2.0)
    total = torch.full_like(x, 0.5)
    for node in range(1, 22):
        s = node * step
        ratio = s / root
        total = total + math.exp(-s * s) * torch.cosh(2 * order * ratio.asinh()) * torch.rsqrt(1 + ratio * ratio)
    return total * (2 * step) / root


# K of order 0 or 1, up to 2. The first is a power series, and the second follows from the Wronskian.
def _near_bessel_k(x: Tensor, order: int) -> Tensor:
    quarter_square = x * x / 4
    term, I0, I1 = torch.ones_like(x), torch.ones_like(x), torch.ones_like(x)
    weighted = torch.zeros_like(x)
    harmonic = 0.0
    for k in range(1, 14):
        harmonic += 1 / k
        term = term * quarter_square / (k * k)
        I0, I1, weighted = I0 + term, I1 + term / (k + 1), weighted + term * harmonic
    K0 = weighted - ((x / 2).log() + _EULER_GAMMA) * I0
    return K0 if order == 0 else torch.where(x == 0, math.inf, (1 / x - I1 * x / 2 * K0) / I0)


def _bessel_k(input: Tensor, order: int, scaled: bool) -> Tensor:
    x = _real_double(input.detach())
    near, far = _near_bessel_k(x, order), _far_scaled_bessel_k(x, float(order))
    result = torch.where(x <= 2, near * x.exp(), far) if scaled else torch.where(x <= 2, near, far * torch.exp(-x))
    return _cast(result, _real_dtype(input))


def modified_bessel_k0(input: Tensor) -> Tensor:
    return _bessel_k(input, 0, False)


def modified_bessel_k1(input: Tensor) -> Tensor:
    return _bessel_k(input, 1, False)


def scaled_modified_bessel_k0(input: Tensor) -> Tensor:
    return _bessel_k(input, 0, True)


def scaled_modified_bessel_k1(input: Tensor) -> Tensor:
    return _bessel_k(input, 1, True)


# The Taylor series of the solution of y'' = x y that has this value and slope at `centre`.
def _airy_series(x: Tensor, centre: float, value: float, slope: float) -> Tensor:
    coefficients = [value, slope, centre * value / 2]
    for k in range(3, 48):
        coefficients.append((centre * coefficients[k - 2] + coefficients[k - 3]) / (k * (k - 1)))
    offset = x - centre
    total = torch.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * offset + coefficient
    return total


def airy_ai(input: Tensor) -> Tensor:
    x = _real_double(input.detach())
    root = x.abs().sqrt()
    phase = x.abs() * root * (2 / 3)
    decaying = _far_scaled_bessel_k(phase, 1 / 3) * torch.exp(-phase) * root / (math.pi * math.sqrt(3.0))
    P, Q = _hankel_amplitudes(phase, 1 / 3)
    waving = ((P + Q) * phase.cos() + (P - Q) * phase.sin()) * torch.rsqrt(2 * math.pi * root)
    central = _airy_series(x, 0.0, 0.35502805388781724, -0.2588194037928068)
    between = _airy_series(x, -7.0, 0.18428083525050564, -0.77100816841012655)
    result = torch.where(x > 2.1, decaying, torch.where(x > -4, central, torch.where(x > -10, between, waving)))
    return _cast(result, _real_dtype(input))
