# Reading elements by index or by mask.


def nonzero(self: Tensor, *, as_tuple: Literal[False]) -> Tensor:
    return torch.nonzero(self)


def nonzero(self: Tensor, *, as_tuple: Literal[True]) -> List[Tensor]:
    return torch.nonzero(torch.atleast_1d(self)).unbind(1)


def nonzero_static(self: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    _require_count("nonzero_static", "size", size)
    found = torch.nonzero(self)[:size]
    return torch.cat([found, found.new_full([size - found.size(0), self.dim()], fill_value)])


def _from_start(index: Tensor, size: int) -> Tensor:
    return torch.where((index < 0) & (index >= -size), index + size, index)


# Weighted sums of slices along `dim`, which is not negative. `index` and `weights` have a dimension of taps before it,
# and broadcast along all but those two. With `pads`, an index out of range reads zeros.
def _mixed(x: Tensor, dim: int, index: Tensor, weights: Tensor, pads: bool) -> Tensor:
    is_native = weights.dtype == x.dtype and (x.dtype == torch.float32 or x.dtype == torch.float64)
    if is_native and x.is_cpu and index.is_cpu and weights.is_cpu and index.size(dim) > 0 and not prim.is_recording():
        return prim.mix(x, dim, index, weights, pads)
    sources = (index.clamp(0, x.size(dim) - 1) if pads else index).flatten(dim, dim + 1)
    values = x.gather(dim, sources.expand(_resized(x, dim, sources.size(dim))))
    values = values.unflatten(dim, [index.size(dim), index.size(dim + 1)])
    if pads:
        values = torch.where((index >= 0) & (index < x.size(dim)), values, 0.0)
    return (values * weights).sum(dim)


def take(self: Tensor, index: Tensor) -> Tensor:
    _require_indices("take", index)
    return self.flatten()[index.flatten()].view(index.size())


def take_along_dim(self: Tensor, indices: Tensor, dim: Optional[int] = None) -> Tensor:
    _require_indices("take_along_dim", indices)
    if dim is None:
        return self.flatten().gather(0, indices.flatten())
    if self.dim() != indices.dim():
        raise RuntimeError(f"take_along_dim: the tensor is {self.dim()}-d, but the indices are {indices.dim()}-d")
    axis = prim.wrap_dim(dim, self.dim())
    source = self.expand(torch.broadcast_shapes(self.size(), _resized(indices, axis, 1)))
    index = indices.expand(torch.broadcast_shapes(indices.size(), _resized(self, axis, 1)))
    return source.gather(axis, _from_start(index, _extent(self, axis)))


def masked_select(self: Tensor, mask: Tensor) -> Tensor:
    _require_mask("masked_select", mask)
    shape = torch.broadcast_shapes(self.size(), mask.size())
    return self.expand(shape)[mask.expand(shape)]


def unravel_index(indices: Tensor, shape: List[int]) -> List[Tensor]:
    if _is_inexact(indices.dtype) or indices.dtype == torch.bool:
        raise RuntimeError(f"unravel_index: indices must be integers, not {indices.dtype}")
    coordinates: List[Tensor] = []
    rest = indices.long()
    for back in range(1, len(shape) + 1):
        coordinates.insert(0, rest % shape[-back])
        rest = rest // shape[-back]
    return coordinates
