# Convolutions, and transposed ones as products whose patches are summed. The helpers take [batch, channels, spatial...].


def _check_bias(bias: Optional[Tensor], channels: int, input: Tensor, name: str) -> None:
    if bias is not None:
        _require_same_dtype(name, input, bias)
        if bias.dim() != 1 or bias.size(0) != channels:
            raise RuntimeError(f"{name}: expected a bias of shape [{channels}], got {list(bias.shape)}")


def _is_channels_last(x: Tensor) -> bool:
    if x.dim() < 4 or x.stride(1) != 1 or x.size(1) < 2 or x.is_contiguous():
        return False
    return x.stride(-1) >= x.size(1) and x.stride(0) >= x.stride(2) * x.size(2)


# As in PyTorch, images whose channels are innermost stay so.
def _with_layout_of(result: Tensor, input: Tensor) -> Tensor:
    if _is_channels_last(input):
        return result.movedim(1, -1).contiguous().movedim(-1, 1)
    return result.contiguous()


def _add_channel_bias(result: Tensor, bias: Optional[Tensor]) -> Tensor:
    return result if bias is None else result + _along_channels(bias, result)


# Where the taps that 'same' must make room for are odd in number, the extra one pads the end.
def _convolve_to_same_size(
    batch: Tensor, weight: Tensor, bias: Optional[Tensor], stride: List[int], dilation: List[int], groups: int
) -> Tensor:
    rank = batch.dim() - 2
    name = f"conv{rank}d"
    window = _window(rank, weight.shape[2:], stride, [0], dilation, name)
    if max(window.stride) != 1:
        raise RuntimeError(f"{name}: padding='same' needs a stride of 1, got {stride}")
    margins = [_window_span(window, axis) - 1 for axis in range(rank)]
    padded = _pad_spatial(batch, [0] * rank, [margin % 2 for margin in margins], 0)
    result = prim.convolution(padded, weight, bias, stride, [margin // 2 for margin in margins], dilation, groups)
    return _with_layout_of(result, batch)


def _convolve(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
    rank: int,
) -> Tensor:
    if input.dim() == rank + 2:
        return prim.convolution(input, weight, bias, stride, padding, dilation, groups)
    _check_spatial(input, rank, f"conv{rank}d")
    return prim.convolution(input.unsqueeze(0), weight, bias, stride, padding, dilation, groups).squeeze(0)


def _convolve_in_mode(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: str,
    dilation: List[int],
    groups: int,
    rank: int,
) -> Tensor:
    if padding == "valid":
        return _convolve(input, weight, bias, stride, [0], dilation, groups, rank)
    if padding != "same":
        raise RuntimeError(f"convolution: padding must be numbers, 'same' or 'valid', got '{padding}'")
    _check_spatial(input, rank, f"conv{rank}d")
    batch = input if input.dim() == rank + 2 else input.unsqueeze(0)
    result = _convolve_to_same_size(batch, weight, bias, stride, dilation, groups)
    return result if input.dim() == rank + 2 else result.squeeze(0)


# Checks the input against the weight, and gives it a batch dimension.
def _transposed_input(input: Tensor, weight: Tensor, groups: int, rank: int, name: str) -> Tensor:
    _check_spatial(input, rank, name)
    _require_same_dtype(name, input, weight)
    if weight.dim() != rank + 2 or groups <= 0 or weight.size(0) < groups or weight.size(0) % groups != 0:
        raise RuntimeError(f"{name}: a weight of shape {list(weight.shape)} does not fit, with groups={groups}")
    channels = input.size(-1 - rank)
    if channels != weight.size(0):
        raise RuntimeError(
            f"{name}: the input's number of channels must be {weight.size(0)}, as the weight says, not {channels}"
        )
    return input if input.dim() == rank + 2 else input.unsqueeze(0)


def _transposed_sizes(input: Tensor, window: _Window, output_padding: List[int], name: str) -> List[int]:
    extras = _per_dimension(output_padding, len(window.kernel), 0, name, "output_padding")
    sizes: List[int] = []
    for axis, extra in enumerate(extras):
        if extra >= max(window.stride[axis], window.dilation[axis]):
            raise RuntimeError(f"{name}: output_padding must be less than the stride or the dilation, got {extra}")
        covered = (input.size(2 + axis) - 1) * window.stride[axis] + _window_span(window, axis)
        size = covered - 2 * window.padding[axis] + extra
        if size < 1 or input.size(2 + axis) == 0:
            raise RuntimeError(f"{name}: an input of size {list(input.shape[2:])} leaves no output")
        sizes.append(size)
    return sizes


# What each position adds to the output through each tap: [batch, channels, taps..., positions...].
def _spread_taps(input: Tensor, weight: Tensor, groups: int) -> Tensor:
    split = [groups, weight.size(0) // groups]
    kernels = weight.flatten(1).unflatten(0, split).transpose(1, 2)
    product = torch.matmul(kernels, input.flatten(2).unflatten(1, split)).flatten(1, 2)
    return product.unflatten(2, input.shape[2:]).unflatten(1, [weight.size(1) * groups] + weight.shape[2:])


def _convolve_transposed(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    output_padding: List[int],
    groups: int,
    dilation: List[int],
    rank: int,
) -> Tensor:
    name = f"conv_transpose{rank}d"
    batch = _transposed_input(input, weight, groups, rank, name)
    _check_bias(bias, weight.size(1) * groups, input, name)
    window = _window(rank, weight.shape[2:], stride, padding, dilation, name)
    sizes = _transposed_sizes(batch, window, output_padding, name)
    margins = [_window_span(window, axis) - 1 - window.padding[axis] for axis in range(rank)]
    if max(stride) == 1 and max(output_padding) == 0 and min(margins) >= 0 and weight.numel() > 0:
        summed = prim.convolution(batch, _mirrored_filters(weight, groups), bias, [1], margins, dilation, groups)
    else:
        patches = _spread_taps(_working(batch), _working(weight), groups)
        summed = _add_channel_bias(_overlap_add(patches, sizes, window, name), bias).to(input.dtype)
    result = _with_layout_of(summed, batch)
    return result if input.dim() == rank + 2 else result.squeeze(0)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve(input, weight, bias, stride, padding, dilation, groups, 1)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: str = "valid",
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve_in_mode(input, weight, bias, stride, padding, dilation, groups, 1)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve(input, weight, bias, stride, padding, dilation, groups, 2)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: str = "valid",
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve_in_mode(input, weight, bias, stride, padding, dilation, groups, 2)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve(input, weight, bias, stride, padding, dilation, groups, 3)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: str = "valid",
    dilation: List[int] = [1],
    groups: int = 1,
) -> Tensor:
    return _convolve_in_mode(input, weight, bias, stride, padding, dilation, groups, 3)


def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    output_padding: List[int] = [0],
    groups: int = 1,
    dilation: List[int] = [1],
) -> Tensor:
    return _convolve_transposed(input, weight, bias, stride, padding, output_padding, groups, dilation, 1)


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    output_padding: List[int] = [0],
    groups: int = 1,
    dilation: List[int] = [1],
) -> Tensor:
    return _convolve_transposed(input, weight, bias, stride, padding, output_padding, groups, dilation, 2)


def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: List[int] = [1],
    padding: List[int] = [0],
    output_padding: List[int] = [0],
    groups: int = 1,
    dilation: List[int] = [1],
) -> Tensor:
    return _convolve_transposed(input, weight, bias, stride, padding, output_padding, groups, dilation, 3)
