# Linear layers and convolutions with packed integer weights. Their inputs are quantised beforehand (static), or by
# their own range (dynamic).


_IntegerWeight = Union[_Quantized, _QuantizedByChannel]


def _check_packed(weight: Tensor, bias: Optional[Tensor], rank: int) -> None:
    _require_rank("a packed weight", weight, rank)
    _require_float32("a packed weight", weight)
    if bias is not None:
        _require_float32("a packed bias", bias)
        if bias.shape != [weight.size(0)]:
            raise RuntimeError(f"a packed bias of shape {list(bias.shape)} does not fit {weight.size(0)} outputs")


# No gradient passes through a packed layer.
def _detached(bias: Optional[Tensor]) -> Optional[Tensor]:
    return None if bias is None else bias.detach()


# The steps of a qint8 weight, and their scales.
def _integer_weight(weight: Union[Tensor, _IntegerWeight]) -> Tuple[Tensor, Tensor]:
    if isinstance(weight, _Quantized) and weight.kind == _QINT8:
        return weight.steps, weight.scale.reshape([1])
    if isinstance(weight, _QuantizedByChannel) and weight.kind == _QINT8 and weight.axis == 0:
        return weight.steps, weight.scale
    raise RuntimeError("a packed weight must be qint8, with one scale or one for each output")


# Without `scale`, the weight holds the values of float16.
class _PackedLinear:
    def __init__(self, weight: Tensor, scale: Optional[Tensor], bias: Optional[Tensor]):
        _check_packed(weight, bias, 2)
        self.weight = weight
        self.scale = scale
        self.bias = _detached(bias)

    def __setstate__(self, state: Tuple[Union[Tensor, _IntegerWeight], Optional[Tensor]]) -> None:
        weight, bias = state
        packed = _pack_half_linear(weight, bias) if isinstance(weight, Tensor) else _pack_linear(weight, bias)
        self.weight, self.scale, self.bias = packed.weight, packed.scale, packed.bias


def _pack_linear(weight: _IntegerWeight, bias: Optional[Tensor]) -> _PackedLinear:
    steps, scale = _integer_weight(weight)
    return _PackedLinear(steps, scale, bias)


def _pack_half_linear(weight: Tensor, bias: Optional[Tensor]) -> _PackedLinear:
    return _PackedLinear(weight.detach().clamp(-65504.0, 65504.0).half().float(), None, bias)


class _PackedConv:
    def __init__(
        self,
        weight: Tuple[Tensor, Tensor],
        bias: Optional[Tensor],
        stride: List[int],
        padding: List[int],
        dilation: List[int],
        groups: int,
    ):
        _check_packed(weight[0], bias, len(stride) + 2)
        self.weight = weight[0]
        self.scale = weight[1]
        self.bias = _detached(bias)
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.groups = groups

    # The first tensor lists the number of dimensions; for each, the stride, padding, dilation and output padding;
    # the groups; and whether it is transposed.
    def __setstate__(self, state: Tuple[str, List[Union[Tensor, _IntegerWeight]], List[Optional[Tensor]]]) -> None:
        version, tensors, biases = state
        if version != "2" or len(tensors) != 2 or len(biases) != 1:
            raise RuntimeError("a packed convolution is described wrongly")
        listed, weight = tensors
        if not isinstance(listed, Tensor) or listed.dim() != 1 or listed.dtype != torch.int16:
            raise RuntimeError("a packed convolution is described wrongly")
        options: List[int] = listed.tolist()
        n = (len(options) - 3) // 4
        if len(options) != 4 * n + 3 or options[0] != n:
            raise RuntimeError("a packed convolution is described wrongly")
        if options[-1] != 0:
            raise NotImplementedError("quantised transposed convolutions are not supported")
        self.weight, self.scale = _integer_weight(weight)
        _check_packed(self.weight, biases[0], n + 2)
        self.bias = _detached(biases[0])
        self.stride = options[1 : n + 1]
        self.padding = options[n + 1 : 2 * n + 1]
        self.dilation = options[2 * n + 1 : 3 * n + 1]
        self.groups = options[-2]


def _pack_conv(
    weight: _IntegerWeight, bias: Optional[Tensor], stride: List[int], pad: List[int], dilation: List[int], groups: int
) -> _PackedConv:
    return _PackedConv(_integer_weight(weight), bias, stride, pad, dilation, groups)


# It is packed as a 2-d convolution of one row.
def _pack_conv1d(
    weight: _IntegerWeight, bias: Optional[Tensor], stride: List[int], pad: List[int], dilation: List[int], groups: int
) -> _PackedConv:
    steps, scale = _integer_weight(weight)
    rows = steps.unsqueeze(2) if steps.dim() == 3 else steps
    return _PackedConv((rows, scale), bias, [1, stride[-1]], [0, pad[-1]], [1, dilation[-1]], groups)


# `trailing` dimensions of `sums` follow its channels.
def _requantized_sums(
    x: _Quantized, sums: Tensor, weight_scale: Tensor, bias: Optional[Tensor], trailing: int, scale: float, zero: int
) -> _Quantized:
    if x.kind != _QUINT8:
        raise RuntimeError("the input of a quantised layer must be quint8")
    unit, step = _along(x.scale * weight_scale, 0, trailing + 1), _float32_like(scale, sums)
    total = sums if bias is None else sums + _along(bias, 0, trailing + 1) / unit
    return _rounded(total * (unit / step), step, zero, _QUINT8)


def _static_linear(x: _Quantized, packed: _PackedLinear, scale: float, zero_point: int) -> _Quantized:
    weight_scale = packed.scale
    if weight_scale is None:
        raise RuntimeError("linear: a float16 weight cannot take a quantised input")
    _require_rank_at_least("linear", x.steps, 2)
    return _requantized_sums(x, F.linear(x.steps, packed.weight), weight_scale, packed.bias, 0, scale, zero_point)


# The result has its channels last, as in PyTorch, where that decides how a later mean is rounded.
def _static_conv(x: _Quantized, packed: _PackedConv, scale: float, zero_point: int, dims: int) -> _Quantized:
    _require_rank("quantised convolution", x.steps, dims + 2)
    sums = torch.convolution(
        x.steps, packed.weight, None, packed.stride, packed.padding, packed.dilation, False, [0] * dims, packed.groups
    )
    y = _requantized_sums(x, sums, packed.scale, packed.bias, dims, scale, zero_point)
    return y.holding(y.steps.contiguous(memory_format=torch.channels_last if dims == 2 else torch.channels_last_3d))


def _static_conv1d(x: _Quantized, packed: _PackedConv, scale: float, zero_point: int) -> _Quantized:
    y = _static_conv(x.holding(x.steps.unsqueeze(2)), packed, scale, zero_point, 2)
    return y.holding(y.steps.squeeze(2))


# The scale and zero point that fit a range, which is first widened to hold zero, between two integers.
def _fitted_grid(low: Tensor, high: Tensor, least: int, most: int) -> Tuple[Tensor, Tensor]:
    start = low.clamp_max(0.0).double()
    scale = (high.clamp_min(0.0).double() - start) / (most - least)
    scale = torch.where(scale.float().reciprocal().isinf(), 0.1, scale)
    zero_point = (least - start / scale).clamp(least, most).round()
    return scale.float().clamp_min(6.1e-5), zero_point.float()


def _dynamic_linear(input: Tensor, packed: _PackedLinear, reduce_range: bool) -> Tensor:
    _require_float32("linear_dynamic", input)
    _require_rank_at_least("linear_dynamic", input, 2)
    x, weight_scale, bias = input.detach(), packed.scale, packed.bias
    if weight_scale is None or x.numel() == 0:
        return F.linear(x, packed.weight, bias)
    scale, zero_point = _fitted_grid(x.min(), x.max(), 0, 127 if reduce_range else 255)
    steps = (x * scale.reciprocal() + zero_point).round().clamp(0, 255) - zero_point
    y = F.linear(steps, packed.weight) * (scale * weight_scale)
    return y if bias is None else y + bias
