# The functions of torch.special that torch itself lacks. Other names are looked up in torch.

expit = torch.sigmoid
gammainc = torch.igamma
gammaincc = torch.igammac
gammaln = torch.lgamma
multigammaln = torch.mvlgamma
psi = torch.digamma


def entr(input: Tensor) -> Tensor:
    x = _widened(_untracked(input))
    result = _cast(torch.where(x < 0, -math.inf, 0 - torch.xlogy(x, x)), _real_dtype(input))
    return prim.derived(result, "entr(input)", input)


def xlog1py(input: Operand, other: Operand) -> Tensor:
    x, y, stored = _real_pair(input, other)
    return _cast(_times_logarithm(x, y, True), stored)


def ndtr(input: Tensor) -> Tensor:
    return _cast(torch.erfc(_widened(input) * -math.sqrt(0.5)) / 2, _real_dtype(input))


def i0e(input: Tensor) -> Tensor:
    return _cast(_scaled_bessel(_real_double(input).abs()), _real_dtype(input))


# exp(x^2) erfc(x), in float64. Past 20 the factors near the ends of its range, and the asymptotic series takes over.
def _scaled_erfc(x: Tensor) -> Tensor:
    series = torch.ones_like(x)
    for k in range(8, 0, -1):
        series = 1 - series * (k - 0.5) / (x * x)
    return torch.where(x > 20, series / (x * math.sqrt(math.pi)), torch.exp(x * x) * x.erfc())


def erfcx(input: Tensor) -> Tensor:
    return prim.derived(_cast(_scaled_erfc(_real_double(_untracked(input))), _real_dtype(input)), "erfcx(input)", input)


def log_ndtr(input: Tensor) -> Tensor:
    t = _real_double(_untracked(input)) * math.sqrt(0.5)
    result = torch.where(t < 0, (_scaled_erfc(-t) / 2).log() - t * t, (t.erfc() / -2).log1p())
    return prim.derived(_cast(result, _real_dtype(input)), "log_ndtr(input)", input)


# In the tails 2 p - 1 has lost p's digits, so there Newton's method solves log_ndtr(x) = log p.
def ndtri(input: Tensor) -> Tensor:
    p = _real_double(_untracked(input))
    tail = torch.minimum(p, 1 - p)
    target = tail.log()
    root = -torch.sqrt(-2 * target - torch.log(-4 * math.pi * target))
    for _ in range(4):
        scaled = _scaled_erfc(root * -math.sqrt(0.5)) / 2
        root = root - (scaled.log() - root * root / 2 - target) * scaled * math.sqrt(2 * math.pi)
    is_tail = (tail > 0) & (tail < 0.02)
    result = torch.where(is_tail, root.copysign(p - 0.5), torch.erfinv(2 * p - 1) * math.sqrt(2.0))
    return prim.derived(_cast(result.masked_fill(tail < 0, math.nan), _real_dtype(input)), "ndtri(input)", input)


def zeta(input: Operand, other: Operand) -> Tensor:
    s, q, stored = _real_pair(input, other)
    return prim.derived(_cast(_zeta(_untracked(s).double(), _untracked(q).double()), stored), "zeta(s, q)", s, q)
