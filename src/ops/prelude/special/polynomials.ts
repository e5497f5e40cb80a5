# Orthogonal polynomials. The degree is truncated to an integer, and a negative one gives 0.
# As in PyTorch, they pass no gradient on, and overflow ends in NaN.


# The polynomial of degree k + 1, from those of degrees k and k - 1.
def _next_polynomial(family: str, k: int, x: Tensor, current: Tensor, previous: Tensor) -> Tensor:
    if family == "hermite":
        return 2 * x * current - 2 * k * previous
    if family == "hermite_e":
        return x * current - k * previous
    if family == "laguerre":
        return ((2 * k + 1 - x) * current - k * previous) / (k + 1)
    if family == "legendre":
        return ((2 * k + 1) * x * current - k * previous) / (k + 1)
    return 2 * x * current - previous


# `linear` is the polynomial of degree 1.
def _by_recurrence(family: str, x: Tensor, degree: Tensor, linear: Tensor) -> Tensor:
    previous, current = torch.ones_like(x), linear
    k = 1
    while True:
        going = (degree > k) & (current == current)
        if not bool(going.any()):
            return torch.where(degree < 0, 0.0, torch.where(degree == 0, 1.0, current))
        previous, current = current, torch.where(going, _next_polynomial(family, k, x, current, previous), current)
        k += 1


def _point_and_degree(input: Operand, n: Operand) -> Tuple[Tensor, Tensor, dtype]:
    x, degree, stored = _real_pair(input, n)
    pair = torch.broadcast_tensors([x.detach(), degree.detach().long()])
    return pair[0], pair[1], stored


# For x from 0 to 1, where any degree has a closed form.
def _chebyshev_wave(kind: str, x: Tensor, degree: Tensor) -> Tensor:
    angle, n = x.double().acos(), degree.double()
    if kind == "t":
        return torch.cos(n * angle)
    if kind == "u":
        return torch.where(angle == 0, n + 1, torch.sin((n + 1) * angle) / angle.sin())
    if kind == "v":
        return torch.cos((n + 0.5) * angle) / torch.cos(angle / 2)
    return torch.where(angle == 0, 2 * n + 1, torch.sin((n + 0.5) * angle) / torch.sin(angle / 2))


def _chebyshev(kind: str, input: Operand, n: Operand, shifted: bool) -> Tensor:
    x, degree, stored = _point_and_degree(input, n)
    if shifted:
        x = x + x - 1
    # Mirroring x exchanges the third and fourth kinds, and negates odd degrees.
    mirrored = _chebyshev_wave("w" if kind == "v" else "v" if kind == "w" else kind, -x, degree)
    wave = torch.where(x < 0, mirrored * (1 - 2 * (degree & 1)), _chebyshev_wave(kind, x, degree))
    is_wave = (x.abs() <= 1) & (degree > 8)
    linear = x if kind == "t" else x + x + (-1 if kind == "v" else 1 if kind == "w" else 0)
    stepped = _by_recurrence("chebyshev", x, degree.masked_fill(is_wave, 0), linear)
    return _cast(torch.where(is_wave, wave, stepped), stored)


def chebyshev_polynomial_t(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("t", input, n, False)


def chebyshev_polynomial_u(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("u", input, n, False)


def chebyshev_polynomial_v(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("v", input, n, False)


def chebyshev_polynomial_w(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("w", input, n, False)


def shifted_chebyshev_polynomial_t(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("t", input, n, True)


def shifted_chebyshev_polynomial_u(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("u", input, n, True)


def shifted_chebyshev_polynomial_v(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("v", input, n, True)


def shifted_chebyshev_polynomial_w(input: Operand, n: Operand) -> Tensor:
    return _chebyshev("w", input, n, True)


def _hermite(family: str, input: Operand, n: Operand) -> Tensor:
    x, degree, stored = _point_and_degree(input, n)
    is_beyond = degree > (512 if x.dtype == torch.float64 else 128)  # PyTorch's limits, by which all overflow.
    result = _by_recurrence(family, x, degree.masked_fill(is_beyond, 0), x + x if family == "hermite" else x)
    return _cast(result.masked_fill(is_beyond, math.nan), stored)


def hermite_polynomial_h(input: Operand, n: Operand) -> Tensor:
    return _hermite("hermite", input, n)


def hermite_polynomial_he(input: Operand, n: Operand) -> Tensor:
    return _hermite("hermite_e", input, n)


def laguerre_polynomial_l(input: Operand, n: Operand) -> Tensor:
    x, degree, stored = _point_and_degree(input, n)
    degree = torch.where(x == 0, degree.clamp_max(0), degree)  # There every degree gives the same.
    return _cast(_by_recurrence("laguerre", x, degree, 1 - x), stored)


def legendre_polynomial_p(input: Operand, n: Operand) -> Tensor:
    x, degree, stored = _point_and_degree(input, n)
    degree = torch.where((x.abs() == 1) & (degree > 0), degree & 1, degree)  # There only the parity counts.
    return _cast(_by_recurrence("legendre", x, degree, x), stored)
