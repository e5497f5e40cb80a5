# Sliding windows over the last, spatial, dimensions: what convolution, pooling, unfold and fold are built on.


# Each list has an item per spatial dimension.
class _Window(NamedTuple):
    kernel: List[int]
    stride: List[int]
    padding: List[int]
    dilation: List[int]


def _check_spatial(input: Tensor, rank: int, name: str) -> None:
    if input.dim() != rank + 1 and input.dim() != rank + 2:
        raise RuntimeError(
            f"{name}: expected {rank + 1} dimensions, or {rank + 2} with a batch, got shape {list(input.shape)}"
        )


def _per_dimension(values: List[int], rank: int, least: int, name: str, argument: str) -> List[int]:
    if len(values) != 1 and len(values) != rank:
        raise RuntimeError(f"{name}: {argument} must be one number, or a list of {rank}, got {values}")
    if min(values) < least:
        raise RuntimeError(f"{name}: {argument} must be at least {least}, got {values}")
    return values if len(values) == rank else values * rank


def _window(
    rank: int, kernel: List[int], stride: List[int], padding: List[int], dilation: List[int], name: str
) -> _Window:
    return _Window(
        _per_dimension(kernel, rank, 1, name, "the kernel's size"),
        _per_dimension(stride, rank, 1, name, "stride"),
        _per_dimension(padding, rank, 0, name, "padding"),
        _per_dimension(dilation, rank, 1, name, "dilation"),
    )


def _window_span(window: _Window, axis: int) -> int:
    return window.dilation[axis] * (window.kernel[axis] - 1) + 1


# Without padding, this is the input itself.
def _pad_spatial(input: Tensor, before: List[int], after: List[int], value: Scalar) -> Tensor:
    if max(before) == 0 and max(after) == 0:
        return input
    pad: List[int] = []
    for axis in range(len(before)):
        pad = [before[axis], after[axis]] + pad
    return _pad_constant(input, pad, value)


# A view of [..., sizes...] as [..., positions..., taps...].
def _sliding_windows(padded: Tensor, window: _Window, name: str) -> Tensor:
    rank = len(window.kernel)
    for axis in range(rank):
        span = _window_span(window, axis)
        if span > padded.size(-rank):
            raise RuntimeError(f"{name}: a window of size {span} does not fit a padded size of {padded.size(-rank)}")
        padded = padded.unfold(-rank, span, window.stride[axis])
        if window.dilation[axis] != 1:
            padded = torch.slice(padded, -1, None, None, window.dilation[axis])
    return padded


# A view of [..., positions..., taps...] as [..., taps..., positions...], or the reverse.
def _swap_taps(windows: Tensor, rank: int) -> Tensor:
    for axis in range(rank):
        windows = windows.transpose(axis - 2 * rank, axis - rank)
    return windows


def _flat_positions(sizes: List[int], device: device) -> Tensor:
    return prim.iota(_size_product(sizes), device).view(sizes)


# Adds [..., taps..., positions...] into the windows of a padded result.
def _add_to_windows(result: Tensor, patches: Tensor, window: _Window, name: str) -> None:
    rank = len(window.kernel)
    targets = _sliding_windows(result, window, name)
    for axis in range(-rank, 0):
        targets = torch.slice(targets, axis - rank, None, patches.size(axis))
    sources = _swap_taps(patches, rank)
    # Taps that are less than a stride apart never meet, so a box of them is added at once.
    sides = [(window.stride[axis] - 1) // window.dilation[axis] + 1 for axis in range(rank)]
    boxes = [(window.kernel[axis] - 1) // sides[axis] + 1 for axis in range(rank)]
    for box in range(_size_product(boxes)):
        target, source = targets, sources
        for axis in range(-1, -rank - 1, -1):
            first = box % boxes[axis] * sides[axis]
            box = box // boxes[axis]
            target = torch.slice(target, axis, first, first + sides[axis])
            source = torch.slice(source, axis, first, first + sides[axis])
        target.add_(source)


# Along the last dimension a tap reaches every stride-th element. So each such phase is summed in a row of its own,
# where its elements are adjacent, and the phases are interleaved once at the end.
def _summed_phases(patches: Tensor, padded: List[int], window: _Window, name: str) -> Tensor:
    rank, stride = len(padded), window.stride[-1]
    lead = patches.shape[: -2 * rank]
    phases = prim.full(lead + [stride] + padded[:-1] + [(padded[-1] - 1) // stride + 1], 0, patches.dtype, patches.device)
    for first in range(0, window.kernel[-1], stride):
        taps = torch.slice(patches, -1 - rank, first, first + stride).movedim(-1 - rank, -2 * rank).unsqueeze(-1 - rank)
        target = torch.slice(torch.slice(phases, -1 - rank, None, taps.size(-1 - 2 * rank)), -1, first // stride, None)
        narrow = _Window(window.kernel[:-1] + [1], window.stride[:-1] + [1], window.padding, window.dilation)
        _add_to_windows(target, taps, narrow, name)
    return phases.movedim(-1 - rank, -1).flatten(-2)


# Sums [..., taps..., positions...] into the places that the windows cover, giving [..., sizes...].
def _overlap_add(patches: Tensor, sizes: List[int], window: _Window, name: str) -> Tensor:
    rank = len(sizes)
    padded = [sizes[axis] + 2 * window.padding[axis] for axis in range(rank)]
    if window.stride[-1] > 1 and window.dilation[-1] == 1 and patches.stride(-1) == 1 and patches.size(-1) > 1:
        result = _summed_phases(patches, padded, window, name)
    else:
        result = prim.full(patches.shape[: -2 * rank] + padded, 0, patches.dtype, patches.device)
        _add_to_windows(result, patches, window, name)
    for axis in range(rank):
        result = torch.slice(result, axis - rank, window.padding[axis], window.padding[axis] + sizes[axis])
    return result.contiguous()


def _window_count(size: int, window: _Window, axis: int) -> int:
    return (size + 2 * window.padding[axis] - _window_span(window, axis)) // window.stride[axis] + 1


def unfold(
    input: Tensor, kernel_size: List[int], dilation: List[int] = [1], padding: List[int] = [0], stride: List[int] = [1]
) -> Tensor:
    _check_spatial(input, 2, "unfold")
    window = _window(2, kernel_size, stride, padding, dilation, "unfold")
    windows = _sliding_windows(_pad_spatial(input, window.padding, window.padding, 0), window, "unfold")
    return _contiguous_copy(_swap_taps(windows, 2)).flatten(-2).flatten(-4, -2)


def fold(
    input: Tensor,
    output_size: List[int],
    kernel_size: List[int],
    dilation: List[int] = [1],
    padding: List[int] = [0],
    stride: List[int] = [1],
) -> Tensor:
    _check_spatial(input, 1, "fold")
    window = _window(2, kernel_size, stride, padding, dilation, "fold")
    sizes = _per_dimension(output_size, 2, 1, "fold", "output_size")
    counts = [max(_window_count(sizes[axis], window, axis), 0) for axis in range(2)]
    taps = _size_product(window.kernel)
    if input.size(-2) % taps != 0 or input.size(-1) != _size_product(counts):
        raise RuntimeError(f"fold: shape {list(input.shape)} does not hold {counts} windows of {taps} elements")
    patches = input.unflatten(-2, [input.size(-2) // taps] + window.kernel).unflatten(-1, counts)
    return _overlap_add(patches, sizes, window, "fold")


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    _require_rank_at_least("pixel_shuffle", input, 3)
    block = upscale_factor * upscale_factor
    if upscale_factor <= 0 or input.size(-3) % block != 0:
        raise RuntimeError(f"pixel_shuffle: {input.size(-3)} channels do not make squares of side {upscale_factor}")
    blocks = input.unflatten(-3, [input.size(-3) // block, upscale_factor, upscale_factor])
    return _contiguous_copy(blocks.movedim([-4, -3], [-3, -1])).flatten(-2).flatten(-3, -2)


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    _require_rank_at_least("pixel_unshuffle", input, 3)
    side = downscale_factor
    if side <= 0 or input.size(-2) % side != 0 or input.size(-1) % side != 0:
        raise RuntimeError(
            f"pixel_unshuffle: {input.size(-2)} by {input.size(-1)} does not divide into squares of {side}"
        )
    blocks = input.unflatten(-2, [input.size(-2) // side, side]).unflatten(-1, [input.size(-1) // side, side])
    return _contiguous_copy(blocks.movedim([-3, -1], [-4, -3])).flatten(-5, -3)


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    _require_rank_at_least("channel_shuffle", input, 3)
    if groups <= 0 or input.size(1) % groups != 0:
        raise RuntimeError(f"channel_shuffle: {input.size(1)} channels cannot be split into {groups} groups")
    return _contiguous_copy(input.unflatten(1, [groups, input.size(1) // groups]).transpose(1, 2)).flatten(1, 2)
