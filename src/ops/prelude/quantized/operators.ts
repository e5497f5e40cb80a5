# Operators on quantised tensors, other than products.


def _rectified(x: _Quantized) -> _Quantized:
    return x.holding(x.steps.relu())


def _overwritten(x: _Quantized, result: _Quantized) -> _Quantized:
    x.steps.copy_(result.steps)
    return x


def _quantized_bound(x: _Quantized, bound: Scalar) -> Tensor:
    return _quantize(_float32_like(float(bound), x.steps), x.scale, x.zero_point, x.kind).steps


def _quantized_hardtanh(x: _Quantized, low: Scalar, high: Scalar) -> _Quantized:
    return x.holding(x.steps.maximum(_quantized_bound(x, low)).minimum(_quantized_bound(x, high)))


# Values between 0 and 1 have a grid of their own.
def _quantized_fraction(x: _Quantized, values: Tensor) -> _Quantized:
    return x.requantized(values, 1 / 256, -128 if x.kind == _QINT8 else 0)


def _require_same_kind(name: str, a: _Quantized, b: _Quantized) -> None:
    if a.kind != b.kind:
        raise RuntimeError(f"{name}: the quantised tensors must have one dtype")


def _quantized_add(a: _Quantized, b: _Quantized, scale: float, zero_point: int) -> _Quantized:
    _require_same_kind("add", a, b)
    return a.requantized(a.values() + b.values(), scale, zero_point)


def _quantized_mul(a: _Quantized, b: _Quantized, scale: float, zero_point: int) -> _Quantized:
    _require_same_kind("mul", a, b)
    step = _float32_like(scale, a.steps)
    return _rounded(a.steps * b.steps * (a.scale * b.scale * step.reciprocal()), step, zero_point, a.kind)


def _quantized_cat(parts: List[_Quantized], dim: int, scale: Optional[float], zero_point: Optional[int]) -> _Quantized:
    first = parts[0]
    for part in parts:
        _require_same_kind("cat", first, part)
    values = torch.cat([part.values() for part in parts], dim)
    if all([part.steps.is_contiguous(memory_format=torch.channels_last) for part in parts]):
        values = values.contiguous(memory_format=torch.channels_last)
    step = first.scale if scale is None else _float32_like(scale, values)
    return _quantize(values, step, first.zero_point if zero_point is None else zero_point, first.kind)


def _quantized_batch_norm(
    x: _Quantized,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    mean: Tensor,
    var: Tensor,
    eps: float,
    scale: float,
    zero_point: int,
) -> _Quantized:
    values = F.batch_norm(x.values(), mean, var, weight, bias, False, 0.0, eps)
    return x.requantized(values.contiguous(memory_format=torch.channels_last), scale, zero_point)


# A pool's means are often ties. Unless channels are last, PyTorch rounds them to an even integer, not an even step.
def _quantized_average(x: _Quantized, means: Tensor) -> _Quantized:
    if x.steps.is_contiguous(memory_format=torch.channels_last):
        return _rounded(means, x.scale, x.zero_point, x.kind)
    return _rounded((means + x.zero_point).round() - x.zero_point, x.scale, x.zero_point, x.kind)


def _quantized_mean(x: _Quantized, dim: List[int], keepdim: bool) -> _Quantized:
    rank = x.steps.dim()
    innermost = sorted([prim.wrap_dim(d, rank) for d in dim]) == list(range(rank - len(dim), rank))
    if innermost and x.steps.is_contiguous():
        return x.holding((x.steps + x.zero_point).mean(dim, keepdim).round() - x.zero_point)
    return _quantize(x.values().mean(dim, keepdim), x.scale, x.zero_point, x.kind)


def _quantized_chunks(x: _Quantized, chunks: int, dim: int) -> List[_Quantized]:
    return [x.holding(part) for part in x.steps.chunk(chunks, dim)]


def _quantized_pad(x: _Quantized, amounts: List[int], mode: str, value: Optional[float]) -> _Quantized:
    if value is not None and value != 0.0:
        raise NotImplementedError("pad: a quantised tensor can be filled only with zeros")
    return x.holding(F.pad(x.steps, amounts, mode))


def _quantized_dropout(x: _Quantized, p: float, train: bool) -> _Quantized:
    if train and p != 0.0:
        raise NotImplementedError("dropout: a quantised tensor cannot be trained on")
    return x
