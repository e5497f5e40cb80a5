# Pooling to a given size. Of n windows over a size s, window i spans floor(i s / n) up to ceil((i + 1) s / n).


# The positions in each window, [count, longest], and each window's end, [count, 1]. Positions may pass the end.
def _adaptive_spans(size: int, count: int, device: device) -> Tuple[Tensor, Tensor]:
    steps = prim.iota(count, device).unsqueeze(1)
    divisor = max(count, 1)
    ends = ((steps + 1) * size + (divisor - 1)) // divisor
    return steps * size // divisor + prim.iota(size // divisor + 2, device), ends


# Splits a dimension, counted from the end, into windows. A short window repeats its last element.
def _adaptive_windows(input: Tensor, dim: int, count: int) -> Tensor:
    size = input.size(dim)
    if count > 0 and size % count == 0:
        return input.unflatten(dim, [count, size // count])
    positions, ends = _adaptive_spans(size, count, input.device)
    return input.index_select(dim, torch.minimum(positions, ends - 1).flatten()).unflatten(dim, positions.shape)


def _adaptive_means(input: Tensor, dim: int, count: int) -> Tensor:
    size = input.size(dim)
    if 0 < count <= 4:  # A few reductions of views beat a copy of the windows.
        means: List[Tensor] = []
        for i in range(count):
            means.append(torch.slice(input, dim, i * size // count, ((i + 1) * size + count - 1) // count).mean(dim))
        return torch.stack(means, dim)
    if count == 0 or size % count == 0:
        return _adaptive_windows(input, dim, count).mean(dim)
    positions, ends = _adaptive_spans(size, count, input.device)
    shape = [1] * (input.dim() + dim) + [positions.size(1), count] + [1] * (-1 - dim)
    shares = (ends - positions[:, :1]).to(input.dtype).reciprocal().expand(positions.shape)
    taps = torch.where(positions < ends, positions, -1)
    return _mixed(input, input.dim() + dim, taps.t().view(shape), shares.t().view(shape), True)


def _adaptive_sizes(input: Tensor, output_size: List[int], rank: int, name: str) -> List[int]:
    _require_floating(name, input.dtype)
    _check_pool_input(input, rank, name)
    return _per_dimension(output_size, rank, 0, name, "output_size")


def _adaptive_avg_pool(input: Tensor, output_size: List[int], rank: int) -> Tensor:
    sizes = _adaptive_sizes(input, output_size, rank, f"adaptive_avg_pool{rank}d")
    means = _working(input)
    if max(sizes) == 1 and min(sizes) == 1:
        means = means.mean(list(range(-rank, 0)), True)
    else:
        for axis in range(-rank, 0):
            means = _adaptive_means(means, axis, sizes[axis])
    return _with_pooled_layout(means.to(input.dtype), input, rank)


# [..., positions..., taps...], as for windows of a fixed size.
def _adaptive_boxes(input: Tensor, sizes: List[int]) -> Tensor:
    rank = len(sizes)
    for count in sizes:
        input = _adaptive_windows(input, -rank, count).movedim(-rank, -1)
    return input


def _adaptive_max_pool(input: Tensor, output_size: List[int], rank: int) -> Tensor:
    if prim.is_recording():
        return _with_pooled_layout(_adaptive_max_pool_with_indices(input, output_size, rank)[0], input, rank)
    sizes = _adaptive_sizes(input, output_size, rank, f"adaptive_max_pool{rank}d")
    maxima = input
    for axis in range(-rank, 0):
        maxima = _combine_taps(_adaptive_windows(maxima, axis, sizes[axis]).movedim(axis, -1), "max")
    return _with_pooled_layout(maxima, input, rank)


def _adaptive_max_pool_with_indices(input: Tensor, output_size: List[int], rank: int) -> Tuple[Tensor, Tensor]:
    sizes = _adaptive_sizes(input, output_size, rank, f"adaptive_max_pool{rank}d")
    places = _adaptive_boxes(_flat_positions(input.shape[-rank:], input.device), sizes)
    return _max_and_place(input, _adaptive_boxes(input, sizes), places, rank)


# A size of None keeps the input's.
def _given_sizes(input: Tensor, output_size: List[Optional[int]]) -> List[int]:
    sizes: List[int] = []
    for axis, size in enumerate(output_size):
        sizes.append(input.size(axis - len(output_size)) if size is None else size)
    return sizes


def adaptive_avg_pool1d(input: Tensor, output_size: List[int]) -> Tensor:
    return _adaptive_avg_pool(input, output_size, 1)


def adaptive_avg_pool2d(input: Tensor, output_size: List[int]) -> Tensor:
    return _adaptive_avg_pool(input, output_size, 2)


def adaptive_avg_pool3d(input: Tensor, output_size: List[int]) -> Tensor:
    return _adaptive_avg_pool(input, output_size, 3)


def adaptive_max_pool1d(input: Tensor, output_size: List[int], return_indices: Literal[False] = False) -> Tensor:
    return _adaptive_max_pool(input, output_size, 1)


def adaptive_max_pool1d(input: Tensor, output_size: List[int], return_indices: Literal[True]) -> Tuple[Tensor, Tensor]:
    return _adaptive_max_pool_with_indices(input, output_size, 1)


def adaptive_max_pool2d(input: Tensor, output_size: List[int], return_indices: Literal[False] = False) -> Tensor:
    return _adaptive_max_pool(input, output_size, 2)


def adaptive_max_pool2d(input: Tensor, output_size: List[int], return_indices: Literal[True]) -> Tuple[Tensor, Tensor]:
    return _adaptive_max_pool_with_indices(input, output_size, 2)


def adaptive_max_pool3d(input: Tensor, output_size: List[int], return_indices: Literal[False] = False) -> Tensor:
    return _adaptive_max_pool(input, output_size, 3)


def adaptive_max_pool3d(input: Tensor, output_size: List[int], return_indices: Literal[True]) -> Tuple[Tensor, Tensor]:
    return _adaptive_max_pool_with_indices(input, output_size, 3)


def adaptive_avg_pool2d(input: Tensor, output_size: List[Optional[int]]) -> Tensor:
    return _adaptive_avg_pool(input, _given_sizes(input, output_size), 2)


def adaptive_max_pool2d(
    input: Tensor, output_size: List[Optional[int]], return_indices: Literal[False] = False
) -> Tensor:
    return _adaptive_max_pool(input, _given_sizes(input, output_size), 2)


def adaptive_max_pool2d(
    input: Tensor, output_size: List[Optional[int]], return_indices: Literal[True]
) -> Tuple[Tensor, Tensor]:
    return _adaptive_max_pool_with_indices(input, _given_sizes(input, output_size), 2)


def adaptive_avg_pool3d(input: Tensor, output_size: List[Optional[int]]) -> Tensor:
    return _adaptive_avg_pool(input, _given_sizes(input, output_size), 3)


def adaptive_max_pool3d(
    input: Tensor, output_size: List[Optional[int]], return_indices: Literal[False] = False
) -> Tensor:
    return _adaptive_max_pool(input, _given_sizes(input, output_size), 3)


def adaptive_max_pool3d(
    input: Tensor, output_size: List[Optional[int]], return_indices: Literal[True]
) -> Tuple[Tensor, Tensor]:
    return _adaptive_max_pool_with_indices(input, _given_sizes(input, output_size), 3)
