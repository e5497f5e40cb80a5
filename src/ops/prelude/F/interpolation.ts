# Resizing, one dimension at a time. Coordinates are rounded as PyTorch rounds them, since that picks the pixels.


def _output_coordinates(x: Tensor, count: int) -> Tensor:
    return prim.iota(count, x.device).to(torch.float64 if x.dtype == torch.float64 else torch.float32)


def _resize_nearest(x: Tensor, dim: int, count: int, step: float, exact: bool) -> Tensor:
    if x.dim() == 4 and not exact and (count == x.size(dim) or count == 2 * x.size(dim)):
        step = x.size(dim) / count  # PyTorch copies or doubles an image's side, whatever factor led to it.
    centres = prim.iota(count, x.device).to(torch.float32) + (0.5 if exact else 0.0)
    return x.index_select(dim, (centres * step).to(torch.int64).clamp_max(x.size(dim) - 1))


def _source_coordinates(x: Tensor, dim: int, count: int, step: float, align_corners: bool) -> Tensor:
    if align_corners:
        return _output_coordinates(x, count) * ((x.size(dim) - 1) / max(count - 1, 1))
    return (_output_coordinates(x, count) + 0.5) * step - 0.5


# Positions and weights are [taps, count].
def _weighted_taps(x: Tensor, dim: int, positions: Tensor, weights: Tensor) -> Tensor:
    shape = [1] * dim + positions.shape + [1] * (x.dim() - 1 - dim)
    sources = positions.to(torch.int64).clamp(0, x.size(dim) - 1)
    return _mixed(x.to(weights.dtype), dim, sources.view(shape), weights.view(shape), False)


# Keys' kernel, for distances of up to 2.
def _cubic_kernel(distances: Tensor, sharpness: float) -> Tensor:
    near = ((sharpness + 2.0) * distances - (sharpness + 3.0)) * distances * distances + 1.0
    far = (((distances - 5.0) * distances + 8.0) * distances - 4.0) * sharpness
    return torch.where(distances <= 1.0, near, far)


def _resize_linear(x: Tensor, dim: int, coordinates: Tensor) -> Tensor:
    coordinates = coordinates.relu()
    below = coordinates.floor()
    fraction = coordinates - below
    return _weighted_taps(x, dim, torch.stack([below, below + 1.0]), torch.stack([1.0 - fraction, fraction]))


def _resize_cubic(x: Tensor, dim: int, coordinates: Tensor) -> Tensor:
    below = coordinates.floor()
    offsets = (prim.iota(4, x.device) - 1).unsqueeze(1)
    return _weighted_taps(x, dim, below + offsets, _cubic_kernel((coordinates - below - offsets).abs(), -0.75))


# When shrinking, the kernel is stretched by the step, so that no input pixel is skipped.
def _resize_antialiased(x: Tensor, dim: int, count: int, step: float, cubic: bool) -> Tensor:
    stretch = max(step, 1.0)
    radius = 2.0 if cubic else 1.0
    centres = (_output_coordinates(x, count) + 0.5) * step
    taps = 2 * math.ceil(radius * stretch) + 1
    positions = (centres - radius * stretch + 0.5).floor().relu() + prim.iota(taps, x.device).unsqueeze(1)
    distances = ((positions + 0.5 - centres) / stretch).abs()
    weights = _cubic_kernel(distances, -0.5) if cubic else 1.0 - distances
    weights = torch.where((distances < radius) & (positions < x.size(dim)), weights, 0.0)
    return _weighted_taps(x, dim, positions, weights / weights.sum(0).clamp_min(1e-30))


# `step` is the distance between two output pixels, in input pixels.
def _resize(x: Tensor, dim: int, count: int, step: float, mode: str, align_corners: bool, antialias: bool) -> Tensor:
    if mode == "nearest" or mode == "nearest-exact":
        return _resize_nearest(x, dim, count, step, mode == "nearest-exact")
    if count == x.size(dim) and (antialias or mode != "bicubic"):
        return x.clone()
    if antialias:
        if align_corners:
            step = (x.size(dim) - 1) / (count - 1) if count > 1 else 0.0
        return _resize_antialiased(x, dim, count, step, mode == "bicubic")
    if mode == "bicubic":
        return _resize_cubic(x, dim, _source_coordinates(x, dim, count, step, align_corners))
    return _resize_linear(x, dim, _source_coordinates(x, dim, count, step, align_corners))


def _check_resize_mode(input: Tensor, mode: str, align_corners: Optional[bool], antialias: bool) -> None:
    if input.dim() < 3 or input.dim() > 5:
        raise RuntimeError(
            f"interpolate: expected [batch, channels] and 1 to 3 more dimensions, got {list(input.shape)}"
        )
    if mode == "nearest" or mode == "nearest-exact" or mode == "area":
        if align_corners is not None:
            raise ValueError(f"interpolate: align_corners has no meaning in mode '{mode}'")
    elif mode != ["linear", "bilinear", "trilinear"][input.dim() - 3] and not (mode == "bicubic" and input.dim() == 4):
        raise RuntimeError(f"interpolate: there is no mode '{mode}' for a {input.dim()}-d input")
    if antialias and mode != "bilinear" and mode != "bicubic":
        raise ValueError(f"interpolate: antialias needs the mode 'bilinear' or 'bicubic', got '{mode}'")
    if input.dtype != torch.uint8:
        _require_floating("interpolate", input.dtype)


def _resize_factors(input: Tensor, scale_factor: List[float]) -> List[float]:
    rank = input.dim() - 2
    if len(scale_factor) != 1 and len(scale_factor) != rank:
        raise ValueError(f"interpolate: scale_factor must be one number or {rank}, got {scale_factor}")
    return scale_factor if len(scale_factor) == rank else scale_factor * rank


def _resized_sizes(input: Tensor, size: Optional[List[int]], scale_factor: Optional[List[float]]) -> List[int]:
    if size is not None and scale_factor is None:
        return size
    if size is None and scale_factor is not None:
        factors = _resize_factors(input, scale_factor)
        return [math.floor(input.size(2 + axis) * factors[axis]) for axis in range(len(factors))]
    raise ValueError("interpolate: expected exactly one of size and scale_factor")


# Where a factor is not positive, the sizes give it.
def _resize_all(
    input: Tensor, sizes: List[int], factors: List[float], mode: str, align_corners: bool, antialias: bool
) -> Tensor:
    rank = input.dim() - 2
    _check_pool_input(input, rank, "interpolate")
    sizes = _per_dimension(sizes, rank, 1, "interpolate", "the output's size")
    # Going from the innermost dimension outwards rounds as PyTorch does. But along that one each element is fetched by
    # itself, so the many taps of an antialiased image wait until it has shrunk.
    shrinks = antialias and sizes[0] < input.size(2) and input.dtype != torch.uint8
    first = 1 if _is_channels_last(input) else 2
    x = input.movedim(1, -1) if first == 1 else input
    for turn in range(rank):
        axis = turn if shrinks else rank - 1 - turn
        step = 1.0 / factors[axis] if factors[axis] > 0.0 else input.size(2 + axis) / sizes[axis]
        if input.dtype == torch.uint8 and (mode == "bilinear" or mode == "bicubic"):
            x = _resize_bytes(x, first + axis, sizes[axis], step, mode == "bicubic", align_corners, antialias)
        else:
            x = _resize(x, first + axis, sizes[axis], step, mode, align_corners, antialias)
        if input.dtype == torch.uint8 and x.is_floating_point():
            x = (x + 0.5).clamp(0.0, 255.0).to(torch.uint8)
    return _with_layout_of((x.movedim(-1, 1) if first == 1 else x).to(input.dtype), input)


def interpolate(
    input: Tensor,
    size: Optional[List[int]] = None,
    scale_factor: Optional[List[float]] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
    recompute_scale_factor: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    _check_resize_mode(input, mode, align_corners, antialias)
    rank = input.dim() - 2
    recompute = recompute_scale_factor is not None and recompute_scale_factor
    if recompute and size is not None:
        raise ValueError("interpolate: recompute_scale_factor has no meaning with a size")
    sizes = _resized_sizes(input, size, scale_factor)
    if mode == "area":
        return _adaptive_avg_pool(input, _per_dimension(sizes, rank, 1, "interpolate", "the output's size"), rank)
    factors = [0.0] * rank if scale_factor is None or recompute else _resize_factors(input, scale_factor)
    return _resize_all(input, sizes, factors, mode, align_corners is not None and align_corners, antialias)


def upsample(
    input: Tensor,
    size: Optional[List[int]] = None,
    scale_factor: Optional[List[float]] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
) -> Tensor:
    return F.interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(
    input: Tensor, size: Optional[List[int]] = None, scale_factor: Optional[List[float]] = None
) -> Tensor:
    return F.interpolate(input, size, scale_factor)


def upsample_bilinear(
    input: Tensor, size: Optional[List[int]] = None, scale_factor: Optional[List[float]] = None
) -> Tensor:
    return F.interpolate(input, size, scale_factor, "bilinear", True)
