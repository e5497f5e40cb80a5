# Histograms with edges of any spacing, in any number of dimensions. Only the last bin includes its right edge.


class _histogram(NamedTuple):
    hist: Tensor
    bin_edges: Tensor


class _histogramdd(NamedTuple):
    hist: Tensor
    bin_edges: List[Tensor]


# The edges of equal bins, over `limits` or else over the values.
def _equal_bins(values: Tensor, count: int, limits: Optional[List[float]]) -> Tensor:
    low, high = 0.0, 1.0
    if limits is not None:
        if len(limits) != 2:
            raise RuntimeError("histogram: range must hold two numbers for each dimension")
        low, high = limits[0], limits[1]
    elif values.numel() > 0:
        low, high = float(values.min()), float(values.max())
    if count <= 0 or not (low <= high and math.isfinite(low) and math.isfinite(high)):
        raise RuntimeError(f"histogram: cannot make {count} bins from {low} to {high}")
    if low == high:
        low, high = low - 0.5, high + 0.5
    return torch.linspace(low, high, count + 1, dtype=values.dtype, device=values.device)


# `points` has a row for each sample.
def _count_in_bins(points: Tensor, edges: List[Tensor], weight: Optional[Tensor], density: bool) -> Tensor:
    _require_floating("histogram", points.dtype)
    amounts = points.new_ones([points.size(0)]) if weight is None else weight.detach().reshape([-1])
    _require_same_dtype("histogram", points, amounts)
    if len(edges) != points.size(1) or amounts.size(0) != points.size(0):
        raise RuntimeError("histogram: needs bins for each dimension, and a weight for each sample")
    places = amounts.new_zeros(amounts.size(), dtype=torch.int64)
    volumes = amounts.new_ones([])
    for values, bounds in zip(points.unbind(1), edges):
        _require_same_dtype("histogram", points, bounds)
        if bounds.dim() != 1 or bounds.size(0) < 2:
            raise RuntimeError(f"histogram: edges must be a vector of two or more, not of shape {list(bounds.shape)}")
        count = bounds.size(0) - 1
        places = places * count + (torch.searchsorted(bounds, values, right=True) - 1).clamp(0, count - 1)
        amounts = torch.where((values >= bounds[0]) & (values <= bounds[-1]), amounts, 0.0)
        volumes = volumes.unsqueeze(-1) * bounds.detach().diff()
    totals = _widened(amounts.new_zeros([volumes.numel()])).scatter_add_(0, places, _widened(amounts))
    return _cast((totals / totals.sum() / volumes.flatten() if density else totals).view(volumes.size()), points.dtype)


def histogram(self: Tensor, bins: Tensor, *, weight: Optional[Tensor] = None, density: bool = False) -> _histogram:
    if weight is not None:
        _require_same_shape("histogram", self, weight)
    return _histogram(_count_in_bins(self.detach().reshape([-1, 1]), [bins], weight, density), bins.detach().clone())


def histogram(
    self: Tensor,
    bins: int = 100,
    *,
    range: Optional[List[float]] = None,
    weight: Optional[Tensor] = None,
    density: bool = False,
) -> _histogram:
    return torch.histogram(self, _equal_bins(self, bins, range), weight=weight, density=density)


def histogramdd(
    input: Tensor,
    bins: List[Tensor],
    range: Optional[List[float]] = None,
    weight: Optional[Tensor] = None,
    density: bool = False,
) -> _histogramdd:
    _require_rank_at_least("histogramdd", input, 2)
    counts = _count_in_bins(input.detach().flatten(0, -2), bins, weight, density)
    return _histogramdd(counts, [edges.detach().clone() for edges in bins])


def histogramdd(
    input: Tensor,
    bins: int,
    range: Optional[List[float]] = None,
    weight: Optional[Tensor] = None,
    density: bool = False,
) -> _histogramdd:
    return torch.histogramdd(input, [bins] * input.size(-1), range, weight, density)


def histogramdd(
    input: Tensor,
    bins: List[int],
    range: Optional[List[float]] = None,
    weight: Optional[Tensor] = None,
    density: bool = False,
) -> _histogramdd:
    if len(bins) != input.size(-1) or (range is not None and len(range) != 2 * len(bins)):
        raise RuntimeError(f"histogramdd: needs a count of bins, and a range, for each of {input.size(-1)} dimensions")
    edges = [
        _equal_bins(input[..., axis], count, None if range is None else range[2 * axis : 2 * axis + 2])
        for axis, count in enumerate(bins)
    ]
    return torch.histogramdd(input, edges, None, weight, density)
