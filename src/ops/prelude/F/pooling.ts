# Pooling over windows of a fixed size.


def _check_pool_input(input: Tensor, rank: int, name: str) -> None:
    _check_spatial(input, rank, name)
    for axis in range(-rank, 0):
        if input.size(axis) == 0:
            raise RuntimeError(f"{name}: there is nothing to pool in shape {list(input.shape)}")


# Only a batch may be empty.
def _check_pool_channels(input: Tensor, rank: int, name: str) -> None:
    _check_pool_input(input, rank, name)
    if input.size(-rank - 1) == 0:
        raise RuntimeError(f"{name}: there are no channels in shape {list(input.shape)}")


def _pool_window(
    rank: int, kernel: List[int], stride: Optional[List[int]], padding: List[int], dilation: List[int], name: str
) -> _Window:
    steps = kernel
    if stride is not None and len(stride) > 0:
        steps = stride
    window = _window(rank, kernel, steps, padding, dilation, name)
    for axis in range(rank):
        if window.padding[axis] > window.kernel[axis] // 2:
            raise RuntimeError(f"{name}: padding {padding} is more than half of the kernel's size {kernel}")
    return window


# With ceil_mode, a last window may overhang the padding, if it starts before the input's end.
def _pool_count(size: int, window: _Window, axis: int, ceil_mode: bool) -> int:
    if not ceil_mode:
        return _window_count(size, window, axis)
    count = _window_count(size + window.stride[axis] - 1, window, axis)
    return count - 1 if (count - 1) * window.stride[axis] >= size + window.padding[axis] else count


def _pad_for_pooling(input: Tensor, window: _Window, ceil_mode: bool, filler: Scalar, name: str) -> Tensor:
    rank = len(window.kernel)
    after: List[int] = []
    for axis in range(rank):
        size = input.size(axis - rank)
        count = _pool_count(size, window, axis, ceil_mode)
        if count < 1:
            raise RuntimeError(f"{name}: a window of size {window.kernel} does not fit shape {list(input.shape)}")
        end = (count - 1) * window.stride[axis] + _window_span(window, axis)
        after.append(max(end - size - window.padding[axis], 0))
    return _pad_spatial(input, window.padding, after, filler)


# The "sum" or "max" of the last dimension. A few passes over all windows beat a tiny reduction for each.
def _combine_taps(windows: Tensor, combine: str) -> Tensor:
    if windows.size(-1) == 1 or windows.size(-1) > 8:
        return prim.reduce(windows, combine, [-1], False)
    total = windows.select(-1, 0)
    for tap in range(1, windows.size(-1)):
        total = total + windows.select(-1, tap) if combine == "sum" else torch.maximum(total, windows.select(-1, tap))
    return total


# One dimension at a time, so the work grows with the sum of the kernel's sides and not with their product.
def _pool(padded: Tensor, window: _Window, combine: str) -> Tensor:
    for axis in range(-len(window.kernel), 0):
        windows = padded.unfold(axis, _window_span(window, axis), window.stride[axis])
        padded = _combine_taps(torch.slice(windows, -1, None, None, window.dilation[axis]), combine)
    return padded


def _below_all(input: Tensor) -> Scalar:
    if input.is_floating_point():
        return -math.inf
    return 0 if _is_unsigned(input.dtype) else -1 << (8 * input.element_size() - 1)


# The place is that of the first maximum, or of the last NaN. Padding has the place -1, and is never chosen.
def _place_of_maximum(values: Tensor, best: Tensor, places: Tensor, dim: int) -> Tensor:
    candidates = torch.where((values == best) & (places >= 0), places, 9223372036854775807)
    last_nan = prim.reduce(torch.where(values != values, places, -1), "max", [dim], False)
    return torch.where(last_nan >= 0, last_nan, prim.reduce(candidates, "min", [dim], False)).contiguous()


def _max_and_place(input: Tensor, windows: Tensor, places: Tensor, rank: int) -> Tuple[Tensor, Tensor]:
    values = _swap_taps(_untracked(windows), rank).flatten(-2 * rank, -1 - rank)
    places = _swap_taps(places, rank).flatten(0, rank - 1).expand(values.shape)
    best, taps = values.max(-1 - rank, True)
    chosen = places.gather(-1 - rank, taps).squeeze(-1 - rank)
    if bool((best != best).any()) or bool((chosen < 0).any()):
        chosen = _place_of_maximum(values, best, places, -1 - rank)
    maxima = best.squeeze(-1 - rank).contiguous()
    return prim.derived(maxima, "chosen(input, places, rank)", input, chosen, rank), chosen


def _max_pool(
    input: Tensor,
    kernel: List[int],
    stride: Optional[List[int]],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
    rank: int,
) -> Tensor:
    name = f"max_pool{rank}d"
    _check_pool_channels(input, rank, name)
    window = _pool_window(rank, kernel, stride, padding, dilation, name)
    pooled = _pool(_pad_for_pooling(_untracked(input), window, ceil_mode, _below_all(input), name), window, "max")
    pooled = _with_pooled_layout(pooled, input, rank)
    # The derivative gets a copy, since PyTorch lets the result be changed in place.
    schema = "max_pool(input, maxima, kernel, stride, padding, dilation, ceil_mode)"
    return prim.derived(
        pooled, schema, input, pooled.clone(), window.kernel, window.stride, window.padding, window.dilation, ceil_mode
    )


def _max_pool_with_indices(
    input: Tensor,
    kernel: List[int],
    stride: Optional[List[int]],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
    rank: int,
) -> Tuple[Tensor, Tensor]:
    name = f"max_pool{rank}d"
    _check_pool_channels(input, rank, name)
    window = _pool_window(rank, kernel, stride, padding, dilation, name)
    places = _pad_for_pooling(_flat_positions(input.shape[-rank:], input.device), window, ceil_mode, -1, name)
    values = _pad_for_pooling(input, window, ceil_mode, _below_all(input), name)
    return _max_and_place(input, _sliding_windows(values, window, name), _sliding_windows(places, window, name), rank)


def _with_pooled_layout(result: Tensor, input: Tensor, rank: int) -> Tensor:
    return _with_layout_of(result, input) if input.dim() == rank + 2 else result.contiguous()


# How many elements each window averages. What overhangs the padding never counts.
def _window_areas(input: Tensor, window: _Window, ceil_mode: bool, count_padding: bool) -> Tensor:
    rank = len(window.kernel)
    areas = prim.full([], 1, torch.int64, input.device)
    for axis in range(rank):
        size = input.size(axis - rank)
        margin = window.padding[axis] if count_padding else 0
        steps = prim.iota(_pool_count(size, window, axis, ceil_mode), input.device)
        starts = steps * window.stride[axis] - window.padding[axis]
        lengths = (starts + window.kernel[axis]).clamp_max(size + margin) - starts.clamp_min(-margin)
        areas = areas.unsqueeze(-1) * lengths
    return areas


def _avg_pool(
    input: Tensor,
    kernel: List[int],
    stride: Optional[List[int]],
    padding: List[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: Optional[int],
    rank: int,
) -> Tensor:
    name = f"avg_pool{rank}d"
    _check_pool_channels(input, rank, name)
    window = _pool_window(rank, kernel, stride, padding, [1], name)
    sums = _pool(_pad_for_pooling(_working(input), window, ceil_mode, 0, name), window, "sum")
    rounding = None if input.is_floating_point() else "trunc"
    if divisor is not None:
        if divisor == 0:
            raise RuntimeError(f"{name}: divisor_override must not be 0")
        means = torch.div(sums, divisor, rounding_mode=rounding)
    elif count_include_pad and not ceil_mode:
        means = torch.div(sums, _size_product(window.kernel), rounding_mode=rounding)
    else:
        means = torch.div(sums, _window_areas(input, window, ceil_mode, count_include_pad), rounding_mode=rounding)
    return _with_pooled_layout(means.to(input.dtype), input, rank)


def _lp_pool(
    input: Tensor, norm_type: float, kernel: List[int], stride: Optional[List[int]], ceil_mode: bool, rank: int
) -> Tensor:
    means = _avg_pool(input.pow(norm_type), kernel, stride, [0], ceil_mode, True, None, rank)
    taps = _size_product(_per_dimension(kernel, rank, 1, "lp_pool", "the kernel's size"))
    # A window of zeros gets no gradient, where the root's own is infinite.
    return (torch.where(means == 0, 0.0, means) * taps).pow(1.0 / norm_type)


def _max_unpool(
    input: Tensor,
    indices: Tensor,
    kernel: List[int],
    stride: Optional[List[int]],
    padding: List[int],
    output_size: Optional[List[int]],
    rank: int,
) -> Tensor:
    name = f"max_unpool{rank}d"
    _check_pool_input(input, rank, name)
    _require_same_shape(name, input, indices)
    window = _pool_window(rank, kernel, stride, padding, [1], name)
    sizes: List[int] = []
    for axis in range(-rank, 0):
        size = (input.size(axis) - 1) * window.stride[axis] + window.kernel[axis] - 2 * window.padding[axis]
        if output_size is not None:
            if len(output_size) < rank or abs(output_size[axis] - size) >= window.stride[axis]:
                raise ValueError(f"{name}: pooling an output of size {output_size} would not give {list(input.shape)}")
            size = output_size[axis]
        sizes.append(size)
    return _place_maxima(input, indices, sizes)


def _place_maxima(input: Tensor, indices: Tensor, sizes: List[int]) -> Tensor:
    rank = len(sizes)
    result = prim.full(input.shape[:-rank] + [_size_product(sizes)], 0, input.dtype, input.device)
    return prim.scatter_(result, -1, indices.flatten(-rank), input.flatten(-rank), "assign").unflatten(-1, sizes)


def max_pool1d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    return _max_pool(input, kernel_size, stride, padding, dilation, ceil_mode, 1)


def max_pool1d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 1)


def max_pool2d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    return _max_pool(input, kernel_size, stride, padding, dilation, ceil_mode, 2)


def max_pool2d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 2)


def max_pool3d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    return _max_pool(input, kernel_size, stride, padding, dilation, ceil_mode, 3)


def max_pool3d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 3)


def max_pool1d_with_indices(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 1)


def max_pool2d_with_indices(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 2)


def max_pool3d_with_indices(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    dilation: List[int] = [1],
    ceil_mode: bool = False,
) -> Tuple[Tensor, Tensor]:
    return _max_pool_with_indices(input, kernel_size, stride, padding, dilation, ceil_mode, 3)


def avg_pool1d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    return _avg_pool(input, kernel_size, stride, padding, ceil_mode, count_include_pad, None, 1)


def avg_pool2d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: Optional[int] = None,
) -> Tensor:
    return _avg_pool(input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override, 2)


def avg_pool3d(
    input: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: Optional[int] = None,
) -> Tensor:
    return _avg_pool(input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override, 3)


def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: List[int], stride: Optional[List[int]] = None, ceil_mode: bool = False
) -> Tensor:
    return _lp_pool(input, norm_type, kernel_size, stride, ceil_mode, 1)


def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: List[int], stride: Optional[List[int]] = None, ceil_mode: bool = False
) -> Tensor:
    return _lp_pool(input, norm_type, kernel_size, stride, ceil_mode, 2)


def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: List[int], stride: Optional[List[int]] = None, ceil_mode: bool = False
) -> Tensor:
    return _lp_pool(input, norm_type, kernel_size, stride, ceil_mode, 3)


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    output_size: Optional[List[int]] = None,
) -> Tensor:
    return _max_unpool(input, indices, kernel_size, stride, padding, output_size, 1)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    output_size: Optional[List[int]] = None,
) -> Tensor:
    return _max_unpool(input, indices, kernel_size, stride, padding, output_size, 2)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: List[int],
    stride: Optional[List[int]] = None,
    padding: List[int] = [0],
    output_size: Optional[List[int]] = None,
) -> Tensor:
    return _max_unpool(input, indices, kernel_size, stride, padding, output_size, 3)
