# The derivatives that ATen's core set has as operators. Each gives all its results, whichever were asked for.


def _convolution_backward(
    grad: Tensor,
    input: Tensor,
    weight: Tensor,
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    groups: int,
) -> Tuple[Tensor, Tensor, Tensor]:
    by_bias = grad.flatten(2).sum([0, 2])
    if not transposed:
        by_input = _d_convolution_input(grad, input, weight, stride, padding, dilation, groups)
        return by_input, _d_convolution_weight(grad, input, weight, stride, padding, dilation, groups), by_bias
    by_input = prim.convolution(grad, weight, None, stride, padding, dilation, groups)
    for dim in range(2, input.dim()):
        by_input = by_input.narrow(dim, 0, input.size(dim))
    return by_input, _d_convolution_weight(input, grad, weight, stride, padding, dilation, groups), by_bias


def _embedding_backward(grad: Tensor, indices: Tensor, count: int, padding_idx: int, by_frequency: bool) -> Tensor:
    places = indices.reshape([-1]).long()
    rows = grad.reshape([places.numel(), grad.size(-1)]).masked_fill((places == padding_idx).unsqueeze(1), 0.0)
    if by_frequency:
        rows = rows / torch.bincount(places, minlength=count)[places].unsqueeze(1)
    return grad.new_zeros([count, grad.size(-1)]).index_add(0, places, rows)


# Averaging is linear along each axis, so pooling an identity gives the matrix that does it.
def _identity_image(x: Tensor, dim: int) -> Tensor:
    return torch.eye(x.size(dim), dtype=x.dtype, device=x.device).unsqueeze(1)


def _adaptive_average_backward(grad: Tensor, x: Tensor) -> Tensor:
    rows = F.adaptive_avg_pool1d(_identity_image(x, -2), [grad.size(-2)]).squeeze(1)
    columns = F.adaptive_avg_pool1d(_identity_image(x, -1), [grad.size(-1)]).squeeze(1)
    return rows @ grad @ columns.t()


def _average_backward(
    grad: Tensor,
    x: Tensor,
    kernel: List[int],
    stride: List[int],
    padding: List[int],
    ceil_mode: bool,
    with_pad: bool,
    divisor: Optional[int],
) -> Tensor:
    steps = kernel if len(stride) == 0 else stride
    rows = _identity_image(x, -2).unsqueeze(1)
    rows = F.avg_pool2d(rows, [1, kernel[0]], [1, steps[0]], [0, padding[0]], ceil_mode, with_pad, divisor)
    rest = None if divisor is None else 1
    columns = _identity_image(x, -1).unsqueeze(1)
    columns = F.avg_pool2d(columns, [1, kernel[-1]], [1, steps[-1]], [0, padding[-1]], ceil_mode, with_pad, rest)
    return rows.flatten(1) @ grad @ columns.flatten(1).t()


def _normalized_backward(grad: Tensor, normalized: Tensor, scale: Tensor, dims: List[int]) -> Tensor:
    return scale * (grad - grad.mean(dims, True) - normalized * (grad * normalized).mean(dims, True))


def _layer_norm_backward(
    grad: Tensor, input: Tensor, shape: List[int], mean: Tensor, scale: Tensor, weight: Optional[Tensor]
) -> Tuple[Tensor, Tensor, Tensor]:
    normalized = (input - mean) * scale
    weighted = grad if weight is None else grad * weight
    by_input = _normalized_backward(weighted, normalized, scale, list(range(-len(shape), 0)))
    return by_input, (grad * normalized).sum_to_size(shape), grad.sum_to_size(shape).clone()


# `shape` is [batch, groups, channels of a group, places].
def _group_norm_backward(
    grad: Tensor, input: Tensor, mean: Tensor, scale: Tensor, weight: Optional[Tensor], shape: List[int]
) -> Tuple[Tensor, Tensor, Tensor]:
    grad, scale = grad.reshape(shape), scale.reshape(shape[:2] + [1, 1])
    normalized = (input.reshape(shape) - mean.reshape(scale.shape)) * scale
    weighted = grad if weight is None else grad * weight.reshape(shape[1:3] + [1])
    by_input = _normalized_backward(weighted, normalized, scale, [2, 3]).reshape(input.shape)
    return by_input, (grad * normalized).sum([0, 3]).flatten(), grad.sum([0, 3]).flatten()


def _elu_backward(grad: Tensor, slope: float, depth: float, rate: float, is_result: bool, x: Tensor) -> Tensor:
    if is_result:
        return torch.where(x > 0, grad * slope, grad * rate * (x + depth))
    return _d_elu_input(grad, x, slope, depth, rate)


def _gelu_backward(grad: Tensor, input: Tensor, *, approximate: str) -> Tensor:
    if approximate != "none" and approximate != "tanh":
        raise RuntimeError(f"gelu_backward: approximate must be 'none' or 'tanh', got '{approximate}'")
    x = _working(input)
    if approximate == "none":
        return _d_gelu_self(grad, x).to(input.dtype)
    rate, cubic = math.sqrt(2 / math.pi), 0.044715
    gate = (rate * (x + cubic * x * x * x)).tanh()
    slope = rate * (1 + 3 * cubic * x * x) * (1 - gate * gate)
    return (grad * 0.5 * (1 + gate + x * slope)).to(input.dtype)


def _glu_backward(grad: Tensor, input: Tensor, dim: int) -> Tensor:
    values, gates = input.chunk(2, dim)
    opened = gates.sigmoid()
    return torch.cat([grad * opened, _d_sigmoid_self(grad * values, opened)], dim)
