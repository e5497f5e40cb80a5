# Random tensors. All come from prim.random, whose numbers depend only on the seed, the example and its earlier draws.


def _draw(name: str, size: List[int], distribution: str, stored: dtype, place: Optional[device]) -> Tensor:
    _require_inexact(name, stored)
    if stored.is_complex:
        parts = prim.random(size + [2], distribution, _part_dtype(stored), place)
        return torch.view_as_complex(parts * math.sqrt(0.5) if distribution == "normal" else parts)
    return prim.random(size, distribution, stored, place)


# Numbers in float32, or float64 if the model has that, to be transformed before they are rounded.
def _draw_like(model: Tensor, distribution: str) -> Tensor:
    return prim.random(model.size(), distribution, torch.promote_types(model.dtype, torch.float32), model.device)


def _require_room(name: str, stored: dtype, least: int, most: int) -> None:
    if stored == torch.bool:
        fits = least >= 0 and most <= 1
    elif prim.is_float_dtype(stored):
        fits = least >= torch.finfo(stored).min and most <= torch.finfo(stored).max
    else:
        fits = least >= torch.iinfo(stored).min and most <= torch.iinfo(stored).max
    if not fits:
        raise RuntimeError(f"{name}: {stored} cannot hold all of {least} to {most}")


# Over a wide range a remainder would favour the low numbers, so draws that miss the range are made again.
def _draw_by_rejection(low: int, high: int, size: List[int], place: Optional[device]) -> Tensor:
    needed_bits = high - low - 1  # May wrap; all 64 are then needed.
    for shift in [1, 2, 4, 8, 16, 32]:
        needed_bits |= needed_bits >> shift
    values = prim.full(size, high, torch.int64, place)
    missed = values == high
    while bool(missed.any()):
        bits = prim.random(size, "bits", torch.int64, place) ^ (prim.random(size, "bits", torch.int64, place) << 1)
        values = torch.where(missed, (bits & needed_bits) + low, values)
        missed = (values < low) | (values >= high)
    return values


def _draw_integers(name: str, low: int, high: int, size: List[int], stored: dtype, place: Optional[device]) -> Tensor:
    if low >= high:
        raise RuntimeError(f"{name}: the lower bound {low} must be less than the upper bound {high}")
    _require_room(name, stored, low, high - 1)
    span = high - low
    if span < 0 or span > 1 << 32:
        return _cast(_draw_by_rejection(low, high, size, place), stored)
    return _cast(prim.random(size, "bits", torch.int64, place) % span + low, stored)


def rand(
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return _draw("rand", size, "uniform", _dtype_or(dtype, torch.float32), device)


def randn(
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return _draw("randn", size, "normal", _dtype_or(dtype, torch.float32), device)


def randint(
    low: int,
    high: int,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return _draw_integers("randint", low, high, size, _dtype_or(dtype, torch.int64), device)


def randint(
    high: int,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return torch.randint(0, high, size, dtype=dtype, device=device)


def randperm(
    n: int,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    _require_count("randperm", "n", n)
    stored = _dtype_or(dtype, torch.int64)
    _require_room("randperm", stored, 0, n - 1)
    return _cast(prim.random([n], "bits", torch.int64, device).argsort(), stored)


def rand_like(
    input: Tensor,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    size = [input.numel()] if input.is_nested else input.size()
    values = torch.rand(size, dtype=_dtype_or(dtype, input.dtype), device=_device_or(device, input.device))
    if input.is_nested:
        return _nested_like(input, values, [])
    return _in_format(_laid_out_like(values, input), memory_format)


def randn_like(
    input: Tensor,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    size = [input.numel()] if input.is_nested else input.size()
    values = torch.randn(size, dtype=_dtype_or(dtype, input.dtype), device=_device_or(device, input.device))
    if input.is_nested:
        return _nested_like(input, values, [])
    return _in_format(_laid_out_like(values, input), memory_format)


def randint_like(
    input: Tensor,
    high: int,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return torch.randint_like(input, 0, high, dtype=dtype, device=device, memory_format=memory_format)


def randint_like(
    input: Tensor,
    low: int,
    high: int,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    stored = _dtype_or(dtype, input.dtype)
    values = _draw_integers("randint_like", low, high, input.size(), stored, _device_or(device, input.device))
    return _in_format(_laid_out_like(values, input), memory_format)


def _require_probability(name: str, p: Operand) -> None:
    if isinstance(p, Tensor):
        _require_floating(name, p.dtype)
        if not bool(((p >= 0) & (p <= 1)).all()):
            raise RuntimeError(f"{name}: every probability must be between 0 and 1")
    elif not (p >= 0 and p <= 1):
        raise RuntimeError(f"{name}: the probability must be between 0 and 1, but is {p}")


def bernoulli(self: Tensor) -> Tensor:
    return torch.bernoulli(self, self)


def bernoulli(self: Tensor, p: Operand) -> Tensor:
    _require_probability("bernoulli", p)
    return _flat_in(self, _cast(_draw_like(self, "uniform") < p, self.dtype))


@method
def bernoulli_(self: Tensor, p: Operand = 0.5) -> Tensor:
    return self.copy_(torch.bernoulli(self, p))


def _require_deviation(std: Operand) -> None:
    if isinstance(std, Tensor):
        if not bool((std >= 0).all()):
            raise RuntimeError("normal: every standard deviation must be at least 0")
    elif not std >= 0:
        raise RuntimeError(f"normal: the standard deviation must be at least 0, but is {std}")


def normal(mean: Tensor, std: Operand = 1.0) -> Tensor:
    _require_floating("normal", mean.dtype)
    _require_deviation(std)
    both = mean + std
    return _flat_in(both, _cast(_draw_like(both, "normal") * std + mean, mean.dtype).detach())


def normal(mean: float, std: Tensor) -> Tensor:
    _require_floating("normal", std.dtype)
    _require_deviation(std)
    return _flat_in(std, _cast(_draw_like(std, "normal") * std + mean, std.dtype).detach())


def normal(
    mean: float,
    std: float,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    _require_deviation(std)
    return _draw("normal", size, "normal", _dtype_or(dtype, torch.float32), device) * std + mean


@method
def normal_(self: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    _require_inexact("normal_", self.dtype)
    _require_deviation(std)
    if self.is_complex():
        return self.copy_(torch.randn_like(self) * std + complex(mean, mean))
    return self.copy_(_draw_like(self, "normal") * std + mean)


@method
def log_normal_(self: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
    return self.normal_(mean, std).exp_()


@method
def uniform_(self: Tensor, low: float = 0.0, to: float = 1.0) -> Tensor:
    if self.is_complex():
        parts = self.real.new_empty(self.shape + [2])
        return self.copy_(torch.view_as_complex(_fill_uniformly(parts, low, to)))
    return _fill_uniformly(self, low, to)


def _fill_uniformly(self: Tensor, low: float, to: float) -> Tensor:
    _require_floating("uniform_", self.dtype)
    if not low <= to:
        raise RuntimeError(f"uniform_: the lower bound {low} is above the upper bound {to}")
    values = _cast(_draw_like(self, "uniform") * (to - low) + low, self.dtype)
    # Rounding may reach the upper bound, which is left out.
    return self.copy_(torch.where(values < to, values, low))


@method
def random_(self: Tensor, low: int, to: int) -> Tensor:
    return self.copy_(_draw_integers("random_", low, to, self.size(), self.dtype, self.device))


@method
def random_(self: Tensor, to: int) -> Tensor:
    return self.random_(0, to)


# Up to the end of the integers that the dtype holds exactly.
@method
def random_(self: Tensor) -> Tensor:
    if self.is_floating_point():
        return self.random_(0, int(2 / torch.finfo(self.dtype).eps) + 1)
    largest = 1 if self.dtype == torch.bool else torch.iinfo(self.dtype).max
    return self.copy_(prim.random(self.size(), "bits", torch.int64, self.device) & largest)


# Waiting times of rate 1, never quite zero.
def _draw_waits(model: Tensor) -> Tensor:
    uniform = prim.random(model.size(), "uniform", torch.float64, model.device)
    return -torch.log1p(-uniform.clamp_min(1e-17))


@method
def exponential_(self: Tensor, lambd: float = 1.0) -> Tensor:
    _require_floating("exponential_", self.dtype)
    if not lambd > 0:
        raise RuntimeError(f"exponential_: the rate must be positive, but is {lambd}")
    return self.copy_(_draw_waits(self) / lambd)


@method
def geometric_(self: Tensor, p: float) -> Tensor:
    if not (p > 0 and p < 1):
        raise RuntimeError(f"geometric_: the probability must be strictly between 0 and 1, but is {p}")
    return self.copy_(torch.ceil(_draw_waits(self) / -math.log1p(-p)))


@method
def cauchy_(self: Tensor, median: float = 0.0, sigma: float = 1.0) -> Tensor:
    _require_floating("cauchy_", self.dtype)
    if not sigma > 0:
        raise RuntimeError(f"cauchy_: sigma must be positive, but is {sigma}")
    return self.copy_(median + sigma * torch.tan(math.pi * (_draw_like(self, "uniform").double() - 0.5)))


def _require_weights(weights: Tensor) -> None:
    _require_floating("multinomial", weights.dtype)
    _require_rank_between("multinomial", weights, 1, 2)
    if weights.size(-1) == 0:
        raise RuntimeError("multinomial: there are no categories to draw from")
    largest = weights.amax(-1)
    if not bool(((weights.amin(-1) >= 0) & (largest > 0) & (largest < math.inf)).all()):
        raise RuntimeError("multinomial: weights must be finite and not negative, and each row needs a positive one")


def multinomial(self: Tensor, num_samples: int, replacement: bool = False) -> Tensor:
    _require_weights(self)
    if num_samples <= 0:
        raise RuntimeError(f"multinomial: num_samples must be positive, but is {num_samples}")
    if replacement or num_samples == 1:
        totals = self.cumsum(-1, dtype=torch.float64)
        points = prim.random(_resized(self, -1, num_samples), "uniform", torch.float64, self.device)
        return torch.searchsorted(totals / totals[..., -1:], points, right=True)
    if num_samples > self.size(-1):
        raise RuntimeError(f"multinomial: cannot draw {num_samples} of {self.size(-1)} categories without replacement")
    # Categories arrive at rates equal to their weights, and the first to arrive are drawn.
    return (self / _draw_waits(self)).topk(num_samples).indices


# Counts the arrivals, at rate 1, before the time `rates`.
def _poisson_by_counting(rates: Tensor) -> Tensor:
    counts, clock = torch.zeros_like(rates), _draw_waits(rates)
    while bool((clock < rates).any()):
        counts = counts + (clock < rates)
        clock = clock + _draw_waits(rates)
    return counts


# Hörmann's transformed rejection, for rates of at least 10.
def _poisson_by_rejection(rates: Tensor) -> Tensor:
    b = 0.931 + 2.53 * rates.sqrt()
    a = -0.059 + 0.02483 * b
    counts = torch.full_like(rates, -1.0)
    while bool((counts < 0).any()):
        u = _draw_like(rates, "uniform") - 0.5
        margin = 0.5 - u.abs()
        k = ((2 * a / margin + b) * u + rates + 0.43).floor()
        height = _draw_like(rates, "uniform") * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)
        accepted = (k >= 0) & (height.log() <= k * rates.log() - rates - torch.lgamma(k + 1))
        counts = torch.where(accepted & (counts < 0), k, counts)
    return counts


def poisson(input: Tensor) -> Tensor:
    _require_floating("poisson", input.dtype)
    rates = input.double()
    # Beyond the bound, float64 keeps too few digits of a probability's logarithm.
    if not bool(((rates >= 0) & (rates <= 1e12)).all()):
        raise RuntimeError("poisson: every rate must be between 0 and 1e12")
    small = _poisson_by_counting(torch.where(rates < 10, rates, 0.0))
    return _cast(torch.where(rates < 10, small, _poisson_by_rejection(rates.clamp_min(10.0))), input.dtype)
