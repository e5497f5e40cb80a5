# Operators that only change how a tensor's elements are seen, and questions about shapes.


def _require_rank_at_least(name: str, x: Tensor, least: int) -> None:
    if x.dim() < least:
        raise RuntimeError(f"{name}: needs a tensor of {least} or more dimensions, not one of shape {list(x.shape)}")


def _require_rank_between(name: str, x: Tensor, least: int, most: int) -> None:
    if x.dim() < least or x.dim() > most:
        wanted = f"{least}-d" if least == most else f"{least}-d to {most}-d"
        raise RuntimeError(f"{name}: needs a {wanted} tensor, not one of shape {list(x.shape)}")


# A 0-d tensor counts as one element along dimension 0.
def _extent(x: Tensor, dim: int) -> int:
    if x.dim() == 0:
        return x.unsqueeze(0).size(dim)
    return x.size(dim)


# The shape of x with one size changed.
def _resized(x: Tensor, dim: int, size: int) -> List[int]:
    sizes = list(x.size())
    if x.dim() > 0:
        sizes[prim.wrap_dim(dim, x.dim())] = size
    return sizes


# A vector that broadcasts along dimension `axis`, counted from 0, of a tensor of this rank.
def _along(vector: Tensor, axis: int, rank: int) -> Tensor:
    result = vector
    for _ in range(rank - 1 - axis):
        result = result.unsqueeze(-1)
    return result


def _with_rank_at_least(x: Tensor, rank: int) -> Tensor:
    result = x
    for _ in range(rank - x.dim()):
        result = result.unsqueeze(0)
    return result


def _distinct_axes(name: str, dims: List[int], rank: int) -> List[int]:
    axes: List[int] = []
    for dim in dims:
        axis = prim.wrap_dim(dim, rank)
        if axis in axes:
            raise RuntimeError(f"{name}: dimension {axis} is named twice")
        axes.append(axis)
    return axes


def t(self: Tensor) -> Tensor:
    if self.dim() > 2:
        raise RuntimeError(f"t: needs at most 2 dimensions, not {self.dim()}; use transpose or mT")
    return self.transpose(0, -1)


@getter
def T(self: Tensor) -> Tensor:
    if self.dim() <= 3:
        return self.transpose(0, -1)
    return self.permute([self.dim() - 1 - dim for dim in range(self.dim())])


@getter
def mT(self: Tensor) -> Tensor:
    if self.dim() == 0:
        return self
    _require_rank_at_least("mT", self, 2)
    return self.transpose(-2, -1)


@getter
def H(self: Tensor) -> Tensor:
    return self.t().conj()


@getter
def mH(self: Tensor) -> Tensor:
    return self.mT.conj()


def adjoint(self: Tensor) -> Tensor:
    return self.mH


def movedim(self: Tensor, source: List[int], destination: List[int]) -> Tensor:
    if len(source) != len(destination):
        raise RuntimeError(f"movedim: {source} and {destination} must be equally long")
    sources = _distinct_axes("movedim", source, self.dim())
    targets = _distinct_axes("movedim", destination, self.dim())
    others = [axis for axis in range(self.dim()) if axis not in sources]
    order: List[int] = []
    for axis in range(self.dim()):
        order.append(sources[targets.index(axis)] if axis in targets else others.pop(0))
    return self.permute(order)


def narrow(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    size = self.size(dim)
    first = start + size if start < 0 else start
    if first < 0 or length < 0 or length > size - first:
        raise RuntimeError(f"narrow: {length} elements from {start} do not fit in dimension {dim}, of size {size}")
    if self.is_nested and prim.wrap_dim(dim, self.dim()) == 0:
        return prim.nest_again(self, prim.components(self)[first : first + length], self.dim(), prim.is_jagged(self))
    return torch.slice(self, dim, first, first + length)


def narrow(self: Tensor, dim: int, start: Tensor, length: int) -> Tensor:
    if start.dim() != 0 or start.is_floating_point() or start.dtype == torch.bool:
        raise RuntimeError("narrow: a tensor for start must be a 0-d integer")
    return self.narrow(dim, int(start), length)


def narrow_copy(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    return _contiguous_copy(self.narrow(dim, start, length))


def ravel(self: Tensor) -> Tensor:
    return self.contiguous().view(-1)


def unflatten(self: Tensor, dim: int, sizes: List[int]) -> Tensor:
    size = self.size(dim)
    known = 1
    for part in sizes:
        known *= 1 if part == -1 else part
    parts = [size // known if part == -1 and known > 0 else part for part in sizes]
    fits = known == size if -1 not in sizes else sizes.count(-1) == 1 and known > 0 and size % known == 0
    if len(sizes) == 0 or not fits:
        raise RuntimeError(f"unflatten: cannot split dimension {dim}, of size {size}, into {sizes}")
    axis = prim.wrap_dim(dim, self.dim())
    shape = _nested_shape(self) if self.is_nested else list(self.size())
    return self.view(shape[:axis] + parts + shape[axis + 1 :])


@method
def view_as(self: Tensor, other: Tensor) -> Tensor:
    return self.view(_nested_shape(other) if other.is_nested else other.size())


@method
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    return self.reshape(_nested_shape(other) if other.is_nested else other.size())


@method
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    return self.expand(other.size())


def broadcast_to(self: Tensor, size: List[int]) -> Tensor:
    return self.expand(size)


def broadcast_shapes(first: List[int], second: List[int]) -> List[int]:
    shape = [1] * (len(second) - len(first)) + list(first)
    for back in range(1, len(second) + 1):
        if shape[-back] == 1:
            shape[-back] = second[-back]
        elif second[-back] != 1 and second[-back] != shape[-back]:
            raise RuntimeError(f"the shapes {list(first)} and {list(second)} do not broadcast together")
    return prim.size(shape)


def broadcast_shapes(first: List[int], second: List[int], third: List[int]) -> List[int]:
    return torch.broadcast_shapes(torch.broadcast_shapes(first, second), third)


def broadcast_tensors(tensors: List[Tensor]) -> List[Tensor]:
    shape: List[int] = []
    for tensor in tensors:
        shape = torch.broadcast_shapes(shape, tensor.size())
    return [tensor.expand(shape) for tensor in tensors]


def atleast_1d(input: Tensor) -> Tensor:
    return input.unsqueeze(0) if input.dim() == 0 else input


def atleast_1d(tensors: List[Tensor]) -> List[Tensor]:
    return [torch.atleast_1d(tensor) for tensor in tensors]


def atleast_2d(input: Tensor) -> Tensor:
    return _with_rank_at_least(input, 2)


def atleast_2d(tensors: List[Tensor]) -> List[Tensor]:
    return [torch.atleast_2d(tensor) for tensor in tensors]


def atleast_3d(input: Tensor) -> Tensor:
    return torch.atleast_2d(input).unsqueeze(-1) if input.dim() < 3 else input


def atleast_3d(tensors: List[Tensor]) -> List[Tensor]:
    return [torch.atleast_3d(tensor) for tensor in tensors]


def _grids(vectors: List[Tensor]) -> List[Tensor]:
    shape = [vector.numel() for vector in vectors]
    return [_along(vectors[axis].flatten(), axis, len(shape)).expand(shape) for axis in range(len(shape))]


def _first_two_swapped(tensors: List[Tensor]) -> List[Tensor]:
    return [tensors[1], tensors[0]] + tensors[2:]


def meshgrid(tensors: List[Tensor], *, indexing: Optional[str] = None) -> List[Tensor]:
    if len(tensors) == 0:
        raise RuntimeError("meshgrid: needs at least one tensor")
    for tensor in tensors:
        _require_rank_between("meshgrid", tensor, 0, 1)
        _require_same_dtype("meshgrid", tensors[0], tensor)
    order = "ij" if indexing is None else indexing
    if order != "ij" and order != "xy":
        raise RuntimeError(f"meshgrid: indexing must be 'ij' or 'xy', not '{order}'")
    if order == "xy" and len(tensors) > 1:
        return _first_two_swapped(_grids(_first_two_swapped(tensors)))
    return _grids(tensors)


def tensor_split(self: Tensor, sections: int, dim: int = 0) -> List[Tensor]:
    if sections <= 0:
        raise RuntimeError(f"tensor_split: the number of sections must be positive, but is {sections}")
    size = self.size(dim)
    return self.split_with_sizes([(size + sections - 1 - section) // sections for section in range(sections)], dim)


def tensor_split(self: Tensor, indices: List[int], dim: int = 0) -> List[Tensor]:
    bounds = [0] + list(indices) + [self.size(dim)]
    return [torch.slice(self, dim, bounds[piece], bounds[piece + 1]) for piece in range(len(indices) + 1)]


def tensor_split(self: Tensor, tensor_indices_or_sections: Tensor, dim: int = 0) -> List[Tensor]:
    cuts = tensor_indices_or_sections
    _require_indices("tensor_split", cuts)
    _require_rank_between("tensor_split", cuts, 0, 1)
    if cuts.dim() == 0:
        return self.tensor_split(int(cuts), dim)
    indices: List[int] = cuts.tolist()
    return self.tensor_split(indices, dim)


def split(self: Tensor, split_size: List[int], dim: int = 0) -> List[Tensor]:
    return self.split_with_sizes(split_size, dim)


def split(tensor: Tensor, split_size_or_sections: int, dim: int = 0) -> List[Tensor]:
    return tensor.split(split_size_or_sections, dim)


def split(tensor: Tensor, split_size_or_sections: List[int], dim: int = 0) -> List[Tensor]:
    return tensor.split_with_sizes(split_size_or_sections, dim)


def _equal_sections(name: str, x: Tensor, sections: int, dim: int) -> List[Tensor]:
    if sections <= 0 or x.size(dim) % sections != 0:
        raise RuntimeError(f"{name}: dimension {dim}, of size {x.size(dim)}, has no {sections} equal sections")
    return x.tensor_split(sections, dim)


def hsplit(self: Tensor, sections: int) -> List[Tensor]:
    return _equal_sections("hsplit", self, sections, 0 if self.dim() == 1 else 1)


def hsplit(self: Tensor, indices: List[int]) -> List[Tensor]:
    return self.tensor_split(indices, 0 if self.dim() == 1 else 1)


def vsplit(self: Tensor, sections: int) -> List[Tensor]:
    _require_rank_at_least("vsplit", self, 2)
    return _equal_sections("vsplit", self, sections, 0)


def vsplit(self: Tensor, indices: List[int]) -> List[Tensor]:
    _require_rank_at_least("vsplit", self, 2)
    return self.tensor_split(indices, 0)


def dsplit(self: Tensor, sections: int) -> List[Tensor]:
    return _equal_sections("dsplit", self, sections, 2)


def dsplit(self: Tensor, indices: List[int]) -> List[Tensor]:
    return self.tensor_split(indices, 2)


@method
def squeeze_(self: Tensor) -> Tensor:
    return prim.become(self, self.squeeze())


@method
def squeeze_(self: Tensor, dim: List[int]) -> Tensor:
    return prim.become(self, self.squeeze(dim))


@method
def unsqueeze_(self: Tensor, dim: int) -> Tensor:
    return prim.become(self, self.unsqueeze(dim))


@method
def transpose_(self: Tensor, dim0: int, dim1: int) -> Tensor:
    return prim.become(self, self.transpose(dim0, dim1))


@method
def swapaxes_(self: Tensor, axis0: int, axis1: int) -> Tensor:
    return self.transpose_(axis0, axis1)


@method
def swapdims_(self: Tensor, dim0: int, dim1: int) -> Tensor:
    return self.transpose_(dim0, dim1)


@method
def as_strided_(self: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int] = None) -> Tensor:
    return prim.become(self, self.as_strided(size, stride, storage_offset))


@method
def t_(self: Tensor) -> Tensor:
    return prim.become(self, self.t())
