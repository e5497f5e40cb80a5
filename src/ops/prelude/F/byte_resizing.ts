# Bilinear and bicubic resizing of uint8 images. PyTorch does it in fixed point, and so does this, to get its bytes.
# Each output pixel reads consecutive input pixels: it has a first one, and a column of [taps, pixels] weights.


def _stretched_weights(centres: Tensor, size: int, step: float, cubic: bool) -> Tuple[Tensor, Tensor]:
    stretch = max(step, 1.0)
    radius = 2.0 if cubic else 1.0
    first = (centres - radius * stretch + 0.5).floor().relu()
    positions = first + prim.iota(2 * math.ceil(radius * stretch) + 1, centres.device).unsqueeze(1)
    distances = ((positions - centres + 0.5) * (1.0 / stretch)).abs()
    weights = _cubic_kernel(distances, -0.5) if cubic else 1.0 - distances
    weights = torch.where((distances < radius) & (positions < size), weights, 0.0)
    return first.to(torch.int64), weights / weights.sum(0).clamp_min(1e-30)


# Taps beyond an edge read its pixel, and their weights are added to that pixel's before any is rounded.
def _folded_weights(coordinates: Tensor, size: int, cubic: bool) -> Tuple[Tensor, Tensor]:
    coordinates = coordinates if cubic else coordinates.relu()
    below = coordinates.floor().clamp_max(size - 1)
    offsets = (prim.iota(4 if cubic else 2, below.device) - (1 if cubic else 0)).unsqueeze(1)
    distances = (offsets - (coordinates - below).clamp(0.0, 1.0)).abs()
    weights = _cubic_kernel(distances, -0.75) if cubic else 1.0 - distances
    positions = (below.to(torch.int64) + offsets).clamp(0, size - 1)
    return positions[0], torch.zeros_like(weights).scatter_add(0, positions - positions[0], weights)


def _weighted_tap(x: Tensor, dim: int, positions: Tensor, weights: Tensor) -> Tensor:
    return x.index_select(dim, positions.clamp(0, x.size(dim) - 1)) * weights.view([-1] + [1] * (x.dim() - 1 - dim))


def _resize_bytes(x: Tensor, dim: int, count: int, step: float, cubic: bool, corners: bool, antialias: bool) -> Tensor:
    size = x.size(dim)
    if count == size:
        return x.clone()
    if corners:
        step = (size - 1) / (count - 1) if count > 1 else 0.0
    pixels = prim.iota(count, x.device).to(torch.float64)
    if antialias:
        first, weights = _stretched_weights((pixels + 0.5) * step, size, step, cubic)
    else:
        first, weights = _folded_weights(pixels * step if corners else (pixels + 0.5) * step - 0.5, size, cubic)
    # The weights get as many bits as leave the largest within int16.
    largest, one = float(weights.max()), 1
    while one < 4194304 and largest * one * 2 + 0.5 < 32768:
        one *= 2
    whole = (weights * one + weights.sign() * 0.5).to(torch.int32)
    total = _weighted_tap(x, dim, first, whole[0]) + one // 2
    for tap in range(1, whole.size(0)):
        total = total + _weighted_tap(x, dim, first + tap, whole[tap])
    return (total // one).clamp(0, 255).to(torch.uint8)
