# Max pooling whose windows advance by a fraction on average, from a random phase for each channel.


# The positions in each window along one dimension: [planes, count, kernel].
def _fractional_windows(phases: Tensor, size: int, kernel: int, count: int) -> Tensor:
    if kernel <= 0 or count <= 0 or count + kernel - 1 > size:
        raise RuntimeError(f"fractional_max_pool: {count} windows of {kernel} do not fit a size of {size}")
    step = phases.new_full([], size - kernel) / max(count - 1, 1)
    numbers = prim.iota(count, phases.device)
    starts = ((numbers + phases) * step).long() - (phases * step).long()
    return starts.masked_fill(numbers == count - 1, size - kernel).unsqueeze(-1) + prim.iota(kernel, phases.device)


def _fractional_max_pool(
    input: Tensor, kernel_size: List[int], output_size: List[int], samples: Tensor, rank: int
) -> Tuple[Tensor, Tensor]:
    name = f"fractional_max_pool{rank}d"
    _check_pool_channels(input, rank, name)
    _require_floating(name, input.dtype)
    _require_same_dtype(name, input, samples)
    kernel = _per_dimension(kernel_size, rank, 1, name, "kernel_size")
    counts = _per_dimension(output_size, rank, 1, name, "output_size")
    batch, channels = _size_product(input.shape[: -rank - 1]), input.size(-rank - 1)
    if samples.dim() != 3 or samples.size(0) < batch or samples.shape[1:] != [channels, rank]:
        raise RuntimeError(f"{name}: expected random samples of shape {[batch, channels, rank]}")
    phases = samples.detach()[:batch].flatten(0, 1)
    if rank == 2:
        phases = phases.flip([1])  # Only there does the width's come first.
    places = prim.full([], 0, torch.int64, input.device)
    for axis in range(rank):
        size = input.size(axis - rank)
        windows = _fractional_windows(phases[:, axis : axis + 1], size, kernel[axis], counts[axis])
        shape = [batch * channels] + [1] * (2 * rank)
        shape[1 + axis], shape[1 + rank + axis] = counts[axis], kernel[axis]
        places = places * size + windows.view(shape)
    planes, taps = input.flatten(-rank).flatten(0, -2), places.flatten(-rank)
    best = planes.detach().gather(1, taps.flatten(1)).view(taps.shape).argmax(-1, True)
    indices = taps.gather(-1, best).flatten(1)
    pooled = input.shape[:-rank] + counts
    return planes.gather(1, indices).view(pooled), indices.view(pooled)


def _fractional_max_pool_by_options(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]],
    output_ratio: Optional[List[float]],
    samples: Optional[Tensor],
    rank: int,
) -> Tuple[Tensor, Tensor]:
    _check_spatial(input, rank, f"fractional_max_pool{rank}d")
    if output_size is None:
        if output_ratio is None or (len(output_ratio) != 1 and len(output_ratio) != rank):
            raise ValueError(f"fractional_max_pool{rank}d: give output_size, or an output_ratio of 1 or {rank} numbers")
        output_size = [int(input.size(axis - rank) * output_ratio[axis % len(output_ratio)]) for axis in range(rank)]
    if samples is None:
        shape = [_size_product(input.shape[: -rank - 1]), input.size(-rank - 1), rank]
        samples = torch.rand(shape, dtype=input.dtype, device=input.device)
    return _fractional_max_pool(input, kernel_size, output_size, samples, rank)


def fractional_max_pool2d_with_indices(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: bool = False,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 2)


def fractional_max_pool2d(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: Literal[False] = False,
    _random_samples: Optional[Tensor] = None,
) -> Tensor:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 2)[0]


def fractional_max_pool2d(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: Literal[True] = True,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 2)


def fractional_max_pool3d_with_indices(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: bool = False,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 3)


def fractional_max_pool3d(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: Literal[False] = False,
    _random_samples: Optional[Tensor] = None,
) -> Tensor:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 3)[0]


def fractional_max_pool3d(
    input: Tensor,
    kernel_size: List[int],
    output_size: Optional[List[int]] = None,
    output_ratio: Optional[List[float]] = None,
    return_indices: Literal[True] = True,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return _fractional_max_pool_by_options(input, kernel_size, output_size, output_ratio, _random_samples, 3)
