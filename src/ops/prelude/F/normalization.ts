# Normalisation layers. Inputs are [batch, channels, ...], but for layer_norm and rms_norm.


def _along_channels(values: Tensor, input: Tensor) -> Tensor:
    return values.reshape([values.numel()] + [1] * (input.dim() - 2))


# Half-precision inputs may come with float32 parameters.
def _check_parameter_dtype(parameter: Tensor, input: Tensor, name: str) -> None:
    if input.element_size() != 2 or parameter.dtype != torch.float32:
        _require_same_dtype(name, input, parameter)


def _per_channel(parameter: Tensor, input: Tensor, name: str) -> Tensor:
    if parameter.numel() != input.size(1):
        raise RuntimeError(f"{name}: expected a value for each of {input.size(1)} channels, got {parameter.numel()}")
    _check_parameter_dtype(parameter, input, name)
    return _working(parameter).flatten()


def _channel_parameter(parameter: Tensor, input: Tensor, name: str) -> Tensor:
    return _along_channels(_per_channel(parameter, input, name), input)


def _scale_and_shift(x: Tensor, input: Tensor, weight: Optional[Tensor], bias: Optional[Tensor], name: str) -> Tensor:
    scale = None if weight is None else _channel_parameter(weight, input, name)
    shift = None if bias is None else _channel_parameter(bias, input, name)
    if scale is not None:
        x = x * scale
    if shift is not None:
        x = x + shift
    return x.to(input.dtype)


def _flat_parameter(parameter: Optional[Tensor], input: Tensor, shape: List[int], name: str) -> Optional[Tensor]:
    if parameter is None:
        return None
    if list(parameter.shape) != shape:
        raise RuntimeError(f"{name}: expected a weight or bias of shape {shape}, got {list(parameter.shape)}")
    if name == "layer_norm":
        _check_parameter_dtype(parameter, input, name)
    return parameter.to(_working_dtype(input.dtype)).flatten()


def _suits_normalize_kernel(parameter: Optional[Tensor], input: Tensor) -> bool:
    return parameter is None or parameter.dtype == input.dtype


def _normalize_trailing(
    input: Tensor, shape: List[int], weight: Optional[Tensor], bias: Optional[Tensor], eps: float, centre: bool
) -> Tensor:
    name = "layer_norm" if centre else "rms_norm"
    if len(shape) == 1 and _suits_normalize_kernel(weight, input) and _suits_normalize_kernel(bias, input):
        if input.size(-1) == shape[0]:
            return prim.normalize(input, weight, bias, eps, centre)
    sizes = _nested_shape(input) if input.is_nested else input.size()
    if len(shape) == 0 or list(sizes[-len(shape) :]) != shape:
        raise RuntimeError(f"{name}: the input's shape {list(sizes)} must end in normalized_shape {shape}")
    scale = _flat_parameter(weight, input, shape, name)
    shift = _flat_parameter(bias, input, shape, name)
    rows = _working(input).flatten(-len(shape))
    return prim.normalize(rows, scale, shift, eps, centre).reshape(sizes).to(input.dtype)


def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    eps: float = 1e-5,
) -> Tensor:
    return _normalize_trailing(input, normalized_shape, weight, bias, eps, True)


# As in PyTorch, the elements are squared, not their magnitudes.
def _complex_rms_norm(input: Tensor, shape: List[int], weight: Optional[Tensor], eps: float) -> Tensor:
    if len(shape) == 0 or list(input.shape[-len(shape) :]) != shape or (weight is not None and weight.shape != shape):
        raise RuntimeError(f"rms_norm: the input's shape must end in normalized_shape {shape}, which is the weight's")
    result = input * (input.square().mean(list(range(-len(shape), 0)), True) + eps).rsqrt()
    return result if weight is None else result * weight


def rms_norm(
    input: Tensor, normalized_shape: List[int], weight: Optional[Tensor] = None, eps: Optional[float] = None
) -> Tensor:
    if eps is None:
        eps = 2.220446049250313e-16 if _part_dtype(input.dtype) == torch.float64 else 1.1920928955078125e-07
    if input.is_complex():
        return _complex_rms_norm(input, normalized_shape, weight, eps)
    return _normalize_trailing(input, normalized_shape, weight, None, eps, False)


def _normalize_groups(input: Tensor, groups: int, eps: float) -> Tensor:
    length = input.size(1) // groups * _size_product(input.shape[2:])
    rows = _working(input).reshape([input.size(0), groups, length])
    return prim.normalize(rows, None, None, eps, True).reshape(input.shape)


def group_norm(
    input: Tensor, num_groups: int, weight: Optional[Tensor] = None, bias: Optional[Tensor] = None, eps: float = 1e-5
) -> Tensor:
    _require_rank_at_least("group_norm", input, 2)
    if num_groups <= 0 or input.size(1) % num_groups != 0:
        raise RuntimeError(f"group_norm: {input.size(1)} channels cannot be split into {num_groups} groups")
    return _scale_and_shift(_normalize_groups(input, num_groups, eps), input, weight, bias, "group_norm")


# Folds the four parameters into one scale and one shift, so that the input is read once. They take its rank last,
# so that their arithmetic can be hoisted.
def _normalize_by_running(
    input: Tensor,
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    name: str,
) -> Tensor:
    if running_mean is None or running_var is None:
        raise RuntimeError(f"{name}: running_mean and running_var are needed when the input's statistics are not used")
    scale = torch.rsqrt(_per_channel(running_var, input, name) + eps)
    if weight is not None:
        scale = scale * _per_channel(weight, input, name)
    shift = -_per_channel(running_mean, input, name) * scale
    if bias is not None:
        shift = shift + _per_channel(bias, input, name)
    scale, shift = _along_channels(scale, input), _along_channels(shift, input)
    return (input * scale + shift).to(input.dtype)


def _update_running(running: Tensor, observed: Tensor, input: Tensor, momentum: float, name: str) -> None:
    previous = _channel_parameter(running, input, name).reshape(running.shape)
    running.copy_(previous * (1.0 - momentum) + observed.detach().reshape(running.shape) * momentum)


def batch_norm(
    input: Tensor,
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    _require_floating("batch_norm", input.dtype)
    _require_rank_at_least("batch_norm", input, 2)
    if not training:
        return _normalize_by_running(input, running_mean, running_var, weight, bias, eps, "batch_norm")
    if input.numel() == 0:
        return input.clone()
    count = input.numel() // input.size(1)
    if count == 1:
        raise ValueError(f"batch_norm: training needs several values per channel, got shape {list(input.shape)}")
    x = _working(input)
    dims = [0] + list(range(2, input.dim()))
    mean = x.mean(dims, True)
    variance = (x - mean).square().mean(dims, True)
    result = _scale_and_shift((x - mean) * torch.rsqrt(variance + eps), input, weight, bias, "batch_norm")
    if running_mean is not None:
        _update_running(running_mean, mean, input, momentum, "batch_norm")
    if running_var is not None:
        _update_running(running_var, variance * (count / (count - 1)), input, momentum, "batch_norm")
    return result


def instance_norm(
    input: Tensor,
    running_mean: Optional[Tensor] = None,
    running_var: Optional[Tensor] = None,
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    _require_floating("instance_norm", input.dtype)
    _require_rank_at_least("instance_norm", input, 2)
    if not use_input_stats:
        return _normalize_by_running(input, running_mean, running_var, weight, bias, eps, "instance_norm")
    if _size_product(input.shape[2:]) == 1:
        raise ValueError(f"instance_norm: each channel needs several values, got shape {list(input.shape)}")
    if input.numel() == 0:
        return input.clone()
    result = _scale_and_shift(_normalize_groups(input, input.size(1), eps), input, weight, bias, "instance_norm")
    if running_mean is not None:
        means = _working(input).flatten(2).mean(2)
        _update_running(running_mean, means.mean(0), input, momentum, "instance_norm")
    if running_var is not None:
        variances = _working(input).flatten(2).var(2)
        _update_running(running_var, variances.mean(0), input, momentum, "instance_norm")
    return result


def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    _require_rank_at_least("local_response_norm", input, 3)
    _refuse_complex("local_response_norm", input.dtype)
    squares = F.pad(input.square().transpose(1, -1), [size // 2, (size - 1) // 2])
    local_mean = squares.unfold(-1, size, 1).mean(-1).transpose(1, -1)
    return input / (local_mean * alpha + k).pow(beta)


def normalize(input: Tensor, p: float = 2.0, dim: Optional[List[int]] = [1], eps: float = 1e-12) -> Tensor:
    return input / torch.linalg.vector_norm(input, p, dim, True).clamp_min(eps)
