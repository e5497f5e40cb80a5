# Differences between neighbours, and areas under samples.


def diff(
    self: Tensor, n: int = 1, dim: int = -1, prepend: Optional[Tensor] = None, append: Optional[Tensor] = None
) -> Tensor:
    _require_rank_at_least("diff", self, 1)
    _require_count("diff", "n", n)
    if n == 0:
        return self.clone()
    result = self
    if prepend is not None:
        result = torch.cat([prepend, result], dim)
    if append is not None:
        result = torch.cat([result, append], dim)
    for _ in range(min(n, max(result.size(dim), 1))):
        later = torch.slice(result, dim, 1)
        earlier = torch.slice(result, dim, 0, -1)
        result = later ^ earlier if result.dtype == torch.bool else later - earlier
    return result


def _trapezoid_areas(y: Tensor, x: Optional[Tensor], dx: Scalar, dim: int) -> Tensor:
    _refuse_bool("trapezoid", y.dtype)
    heights = (torch.slice(y, dim, 1) + torch.slice(y, dim, 0, -1)) / 2
    if x is None:
        return heights * dx
    axis = prim.wrap_dim(dim, y.dim())
    if x.dim() != 1:
        return heights * x.diff(1, axis - y.dim())
    if x.size(0) != y.size(dim):
        raise RuntimeError(f"trapezoid: there are {x.size(0)} sample points for {y.size(dim)} values")
    return heights * _along(x.diff(), axis, y.dim())


def trapezoid(y: Tensor, x: Optional[Tensor] = None, *, dx: Scalar = 1, dim: int = -1) -> Tensor:
    return _trapezoid_areas(y, x, dx, dim).sum(prim.wrap_dim(dim, y.dim()) - y.dim())


def cumulative_trapezoid(y: Tensor, x: Optional[Tensor] = None, *, dx: Scalar = 1, dim: int = -1) -> Tensor:
    return _trapezoid_areas(y, x, dx, dim).cumsum(prim.wrap_dim(dim, y.dim()) - y.dim())


# The slope of the parabola through each three neighbours, from the slopes of the chords. Both run along the last axis.
def _slopes_at_samples(chords: Tensor, steps: Tensor, edge_order: int) -> Tensor:
    bends = chords.diff() / (steps[:-1] + steps[1:])
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return torch.cat([first, chords[..., :-1] + bends * steps[:-1], last], -1)


def _gradient_along(x: Tensor, spacing: Operand, dim: int, edge_order: int) -> Tensor:
    if edge_order != 1 and edge_order != 2:
        raise RuntimeError(f"gradient: edge_order must be 1 or 2, but is {edge_order}")
    if x.size(dim) <= edge_order:
        raise RuntimeError(f"gradient: needs at least {edge_order + 1} samples, but has {x.size(dim)}")
    rises = _cast(x, _real_dtype(x)).movedim(dim, -1).diff()
    if isinstance(spacing, Tensor):
        if spacing.shape != [x.size(dim)]:
            raise RuntimeError(f"gradient: coordinates of shape {list(spacing.shape)} for {x.size(dim)} samples")
        steps = spacing.diff()
    else:
        steps = rises.new_full([rises.size(-1)], spacing)
    return _slopes_at_samples(rises / steps, steps, edge_order).movedim(-1, dim)


def _gradients(x: Tensor, spacings: List[T], dims: Optional[List[int]], edge_order: int) -> List[Tensor]:
    axes = list(range(x.dim())) if dims is None else _distinct_axes("gradient", dims, x.dim())
    if len(spacings) != 1 and len(spacings) != len(axes):
        raise RuntimeError(f"gradient: there are {len(spacings)} spacings for {len(axes)} dimensions")
    return [_gradient_along(x, spacings[i % len(spacings)], axis, edge_order) for i, axis in enumerate(axes)]


def gradient(
    input: Tensor, *, spacing: Optional[List[float]] = None, dim: Optional[List[int]] = None, edge_order: int = 1
) -> List[Tensor]:
    return _gradients(input, [1.0] if spacing is None else spacing, dim, edge_order)


def gradient(
    input: Tensor, *, spacing: List[Tensor], dim: Optional[List[int]] = None, edge_order: int = 1
) -> List[Tensor]:
    return _gradients(input, spacing, dim, edge_order)
