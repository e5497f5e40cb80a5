# Activations. Each is one chain of element-wise operators, which runs as a single pass.


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _maybe_inplace(input, torch.relu(input), inplace)


def sigmoid(input: Tensor) -> Tensor:
    return torch.sigmoid(input)


def tanh(input: Tensor) -> Tensor:
    return torch.tanh(input)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    _require_floating("gelu", input.dtype)
    if approximate == "none":
        return torch._gelu(input)
    if approximate != "tanh":
        raise RuntimeError(f"gelu: approximate must be 'none' or 'tanh', got '{approximate}'")
    # (1 + tanh(u)) / 2 is sigmoid(2u), with u = sqrt(2 / pi) * (x + 0.044715 x^3).
    return input * torch.sigmoid(input * (input * input * 0.07135481627260025 + 1.5957691216057308))


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    _require_inexact("silu", input.dtype)
    x = _untracked(input)
    return _maybe_inplace(input, prim.derived(x * torch.sigmoid(x), "silu(input)", input), inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    _require_floating("mish", input.dtype)
    x = _working(_untracked(input))
    result = (x * x.exp().log1p().tanh()).to(input.dtype)
    return _maybe_inplace(input, prim.derived(result, "mish(input)", input), inplace)


def _exponential_unit(input: Tensor, slope: float, depth: float, rate: float, name: str) -> Tensor:
    _require_floating(name, input.dtype)
    x = _untracked(input)
    result = torch.where(x > 0, x * slope, torch.expm1(x * rate) * depth)
    return prim.derived(result, "elu(input, slope, depth, rate)", input, slope, depth, rate)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _maybe_inplace(input, _exponential_unit(input, 1.0, alpha, 1.0, "elu"), inplace)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 0.0:
        raise RuntimeError("celu: alpha must not be 0")
    return _maybe_inplace(input, _exponential_unit(input, 1.0, alpha, 1.0 / alpha, "celu"), inplace)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    result = _exponential_unit(input, 1.0507009873554805, 1.7580993408473766, 1.0, "selu")
    return _maybe_inplace(input, result, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    _require_floating("leaky_relu", input.dtype)
    return _maybe_inplace(input, torch.where(input > 0, input, input * negative_slope), inplace)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    _require_floating("prelu", input.dtype)
    _require_same_dtype("prelu", input, weight)
    channels = input.size(1) if input.dim() > 1 else 1
    if weight.dim() > 1 or (weight.numel() != 1 and weight.numel() != channels):
        raise RuntimeError(f"prelu: expected 1 or {channels} slopes, got shape {list(weight.shape)}")
    slopes = _along_channels(weight, input) if input.dim() > 1 else weight.squeeze()
    x = _untracked(input)
    return prim.derived(torch.where(x > 0, x, x * _untracked(slopes)), "prelu(input, slopes)", input, slopes)


def rrelu(
    input: Tensor,
    lower: float = 0.125,
    upper: float = 0.3333333333333333,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    if lower > upper:
        raise RuntimeError(f"rrelu: the lower bound {lower} is above the upper bound {upper}")
    if not training:
        return _maybe_inplace(input, F.leaky_relu(input, (lower + upper) / 2).contiguous(), inplace)
    slopes = prim.random(input.shape, "uniform", input.dtype, input.device) * (upper - lower) + lower
    return _maybe_inplace(input, torch.where(input > 0, input, input * slopes), inplace)


# Unlike that of clamp, its slope at the limits is 0.
def _strictly_clamped(input: Tensor, low: float, high: float) -> Tensor:
    return prim.derived(_untracked(input).clamp(low, high), "hardtanh(input, low, high)", input, low, high)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} is above max_val {max_val}")
    if input.is_floating_point():
        return _maybe_inplace(input, _strictly_clamped(input, min_val, max_val), inplace)
    if input.dtype == torch.bool or (input.dtype == torch.uint8 and min_val <= -1.0):
        raise RuntimeError(f"hardtanh: {input.dtype} cannot hold the limits {min_val} and {max_val}")
    return _maybe_inplace(input, input.clamp(int(min_val), int(max_val)), inplace)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return F.hardtanh(input, 0.0, 6.0, inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    _require_floating("hardsigmoid", input.dtype)
    return _maybe_inplace(input, _strictly_clamped(input + 3.0, 0.0, 6.0) / 6.0, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    _require_floating("hardswish", input.dtype)
    x = _untracked(input)
    result = x * ((x + 3.0).clamp(0.0, 6.0) / 6.0)
    return _maybe_inplace(input, prim.derived(result, "hardswish(input)", input), inplace)


def threshold(input: Tensor, threshold: Scalar, value: Scalar, inplace: bool = False) -> Tensor:
    if input.is_floating_point():
        return _maybe_inplace(input, torch.where(input <= threshold, value, input), inplace)
    return _maybe_inplace(input, torch.where(input <= int(threshold), int(value), input), inplace)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    _require_floating("hardshrink", input.dtype)
    return torch.where(input.abs() <= lambd, 0.0, input)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    _require_floating("softshrink", input.dtype)
    if lambd < 0.0:
        raise RuntimeError(f"softshrink: lambd must not be negative, got {lambd}")
    return input - input.clamp(-lambd, lambd)


def tanhshrink(input: Tensor) -> Tensor:
    return input - input.tanh()


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    _require_floating("softplus", input.dtype)
    x = _working(_untracked(input))
    scaled = x * beta
    result = torch.where(scaled > threshold, x, scaled.exp().log1p() / beta).to(input.dtype)
    return prim.derived(result, "softplus(input, beta, threshold)", input, beta, threshold)


def logsigmoid(input: Tensor) -> Tensor:
    _require_floating("logsigmoid", input.dtype)
    x = _untracked(input)
    return prim.derived((x.clamp_max(0.0) - (-x.abs()).exp().log1p()).contiguous(), "logsigmoid(input)", input)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    _require_floating("glu", input.dtype)
    size = input.size(dim)
    if size % 2 != 0:
        raise RuntimeError(f"glu: dimension {dim} must have an even size, got {size}")
    return torch.slice(input, dim, None, size // 2) * torch.sigmoid(torch.slice(input, dim, size // 2))


def _softmax_dim(input: Tensor, dim: Optional[int]) -> int:
    if dim is not None:
        return dim
    return 1 if input.dim() == 2 or input.dim() > 3 else 0


def softmax(input: Tensor, dim: Optional[int] = None, _stacklevel: int = 3, dtype: Optional[dtype] = None) -> Tensor:
    return torch.softmax(input, _softmax_dim(input, dim), dtype=dtype)


def softmin(input: Tensor, dim: Optional[int] = None, _stacklevel: int = 3, dtype: Optional[dtype] = None) -> Tensor:
    return torch.softmax(-input, _softmax_dim(input, dim), dtype=dtype)


def log_softmax(
    input: Tensor, dim: Optional[int] = None, _stacklevel: int = 3, dtype: Optional[dtype] = None
) -> Tensor:
    return torch.log_softmax(input, _softmax_dim(input, dim), dtype=dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    _require_floating("gumbel_softmax", logits.dtype)
    x = _working(logits)
    noise = -(-prim.random(x.shape, "uniform", x.dtype, x.device).clamp_min(1e-30).log()).log()
    soft = torch.softmax((x + noise) / tau, dim).to(logits.dtype)
    if not hard:
        return soft
    chosen = torch.zeros_like(soft).scatter(dim, soft.argmax(dim, True), 1.0)
    return chosen + (soft - soft.detach())
