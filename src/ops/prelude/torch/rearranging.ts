# Copies that repeat, reorder or join elements.


# A contiguous copy with `count` of everything along a new dimension at `axis`.
def _copies_at(x: Tensor, axis: int, count: int) -> Tensor:
    sizes = [-1] * (x.dim() + 1)
    sizes[axis] = count
    return x.unsqueeze(axis).expand(sizes).contiguous().clone()  # With no branch, attention can do without it.


@method
def repeat(self: Tensor, repeats: List[int]) -> Tensor:
    if len(repeats) < self.dim():
        raise RuntimeError(f"repeat: {repeats} needs a count for each dimension of a {self.dim()}-d tensor")
    result = _with_rank_at_least(self, len(repeats))
    copied = False
    for axis in range(len(repeats)):
        if repeats[axis] != 1:
            _require_count("repeat", "a count", repeats[axis])
            result = _copies_at(result, axis, repeats[axis]).flatten(axis, axis + 1)
            copied = True
    return result if copied else _contiguous_copy(result)


def tile(self: Tensor, dims: List[int]) -> Tensor:
    return self.repeat([1] * (self.dim() - len(dims)) + list(dims))


def _require_output_size(result: Tensor, axis: int, output_size: Optional[int]) -> None:
    if output_size is not None and output_size != result.size(axis):
        raise RuntimeError(f"repeat_interleave: output_size is {output_size}, but the result has {result.size(axis)}")


# Marks where each run ends; the number of marks so far is then the index to repeat.
def repeat_interleave(repeats: Tensor, *, output_size: Optional[int] = None) -> Tensor:
    _require_indices("repeat_interleave", repeats)
    _require_rank_between("repeat_interleave", repeats, 1, 1)
    if bool((repeats < 0).any()):
        raise RuntimeError("repeat_interleave: a count cannot be negative")
    marks = repeats.new_zeros([int(repeats.sum()) + 1]).scatter_(0, repeats.cumsum(0), 1, reduce="add")
    result = marks[:-1].cumsum(0, dtype=repeats.dtype)
    _require_output_size(result, 0, output_size)
    return result


def repeat_interleave(
    self: Tensor, repeats: int, dim: Optional[int] = None, *, output_size: Optional[int] = None
) -> Tensor:
    _require_count("repeat_interleave", "a count", repeats)
    x = self.flatten() if dim is None else self
    _require_rank_at_least("repeat_interleave", x, 1)
    axis = 0 if dim is None else prim.wrap_dim(dim, x.dim())
    copies, sizes = _copies_at(x, axis + 1, repeats), list(x.shape)
    sizes[axis] *= repeats
    result = copies.reshape(sizes)
    _require_output_size(result, axis, output_size)
    return result


def repeat_interleave(
    self: Tensor, repeats: Tensor, dim: Optional[int] = None, *, output_size: Optional[int] = None
) -> Tensor:
    x = self.flatten() if dim is None else self
    axis = 0 if dim is None else dim
    if repeats.dim() > 1 or (repeats.numel() != 1 and repeats.numel() != x.size(axis)):
        raise RuntimeError(f"repeat_interleave: counts of shape {list(repeats.shape)} for {x.size(axis)} elements")
    return x.index_select(axis, torch.repeat_interleave(repeats.expand(x.size(axis)), output_size=output_size))


def flip(self: Tensor, dims: List[int]) -> Tensor:
    axes = _distinct_axes("flip", dims, self.dim())
    if len(axes) == 0 or self.dim() == 0:
        return self.clone()
    result = self
    for axis in axes:
        size = self.size(axis)
        result = result.index_select(axis, size - 1 - prim.iota(size, self.device))
    return _laid_out_like(result, self)


def flipud(self: Tensor) -> Tensor:
    _require_rank_at_least("flipud", self, 1)
    return self.flip([0])


def fliplr(self: Tensor) -> Tensor:
    _require_rank_at_least("fliplr", self, 2)
    return self.flip([1])


def rot90(self: Tensor, k: int = 1, dims: List[int] = [0, 1]) -> Tensor:
    _require_rank_at_least("rot90", self, 2)
    if len(_distinct_axes("rot90", dims, self.dim())) != 2:
        raise RuntimeError(f"rot90: a plane has two dimensions, not {dims}")
    turns = k % 4
    if turns == 0:
        return _contiguous_copy(self)
    if turns == 2:
        return self.flip(dims)
    return self.flip([dims[1] if turns == 1 else dims[0]]).transpose(dims[0], dims[1])


def _rolled(x: Tensor, shift: int, dim: int) -> Tensor:
    size = x.size(dim)
    cut = size - shift % max(size, 1)
    return torch.cat([torch.slice(x, dim, cut), torch.slice(x, dim, 0, cut)], dim)


def roll(self: Tensor, shifts: List[int], dims: List[int] = []) -> Tensor:
    if len(shifts) != max(len(dims), 1):
        raise RuntimeError(f"roll: the shifts {shifts} do not match the dimensions {dims}")
    if len(dims) == 0:
        return _rolled(self.flatten(), shifts[0], 0).view(self.size())
    result = self
    for position in range(len(dims)):
        result = _rolled(result, shifts[position], dims[position])
    return result


def hstack(tensors: List[Tensor]) -> Tensor:
    pieces = torch.atleast_1d(tensors)
    return torch.cat(pieces, 1 if len(pieces) > 0 and pieces[0].dim() > 1 else 0)


def vstack(tensors: List[Tensor]) -> Tensor:
    return torch.cat(torch.atleast_2d(tensors), 0)


def dstack(tensors: List[Tensor]) -> Tensor:
    return torch.cat(torch.atleast_3d(tensors), 2)


def column_stack(tensors: List[Tensor]) -> Tensor:
    return torch.cat([tensor if tensor.dim() > 1 else tensor.flatten().unsqueeze(1) for tensor in tensors], 1)


def vander(x: Tensor, N: Optional[int] = None, increasing: bool = False) -> Tensor:
    _require_rank_between("vander", x, 1, 1)
    columns = x.size(0) if N is None else N
    _require_count("vander", "N", columns)
    powers = prim.iota(columns, x.device)
    return _accumulated(x, None).unsqueeze(1) ** (powers if increasing else columns - 1 - powers)


def cartesian_prod(tensors: List[Tensor]) -> Tensor:
    for tensor in tensors:
        _require_rank_between("cartesian_prod", tensor, 1, 1)
    if len(tensors) == 1:
        return tensors[0]
    return torch.stack([grid.flatten() for grid in torch.meshgrid(tensors)], 1)


# Each turn extends every choice so far by each element that may follow its last.
def combinations(self: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    _require_rank_between("combinations", self, 1, 1)
    _require_count("combinations", "r", r)
    if r == 0:
        return self.new_zeros([0])
    positions = prim.iota(self.size(0), self.device)
    choices = positions.unsqueeze(1)
    for _ in range(r - 1):
        pairs = torch.nonzero(positions >= choices[:, -1:] + int(not with_replacement))
        choices = torch.cat([choices[pairs[:, 0]], pairs[:, 1:]], 1)
    return self[choices]
