# Sorting, order statistics and searching. Every sort is stable, and NaN is the largest value.


class _sort(NamedTuple):
    values: Tensor
    indices: Tensor


class _topk(NamedTuple):
    values: Tensor
    indices: Tensor


class _kthvalue(NamedTuple):
    values: Tensor
    indices: Tensor


class _median(NamedTuple):
    values: Tensor
    indices: Tensor


class _nanmedian(NamedTuple):
    values: Tensor
    indices: Tensor


class _mode(NamedTuple):
    values: Tensor
    indices: Tensor


def sort(self: Tensor, dim: int = -1, descending: bool = False, *, stable: Optional[bool] = None) -> _sort:
    values, indices = prim.sort(self, dim, descending, -1)
    return _sort(values, indices)


def argsort(self: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    return prim.sort(self, dim, descending, -1)[1]


def msort(self: Tensor) -> Tensor:
    return prim.sort(self, 0, False, -1)[0]


def topk(self: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> _topk:
    _require_count("topk", "k", k)
    values, indices = prim.sort(self, dim, largest, k)
    return _topk(values, indices)


def _sorted_to_choose(name: str, x: Tensor, dim: int) -> Tuple[Tensor, Tensor]:
    if _extent(x, dim) == 0:
        raise IndexError(f"{name}: dimension {dim} has no elements to choose from")
    return prim.sort(x, dim, False, -1)


def _chosen(values: Tensor, indices: Tensor, dim: int, position: Tensor, keepdim: bool) -> Tuple[Tensor, Tensor]:
    value = values.gather(dim, position)
    index = indices.gather(dim, position)
    if keepdim:
        return value, index
    return value.squeeze(dim), index.squeeze(dim)


def kthvalue(self: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> _kthvalue:
    if k < 1 or k > _extent(self, dim):
        raise RuntimeError(f"kthvalue: k is {k}, but dimension {dim} has size {_extent(self, dim)}")
    values, indices = prim.sort(self, dim, False, k)
    position = indices.new_full(_resized(self, dim, 1), k - 1)
    value, index = _chosen(values, indices, dim, position, keepdim)
    return _kthvalue(value, index)


def _middle_of_all(x: Tensor, skip_nan: bool) -> Tensor:
    if x.numel() == 0:
        return _cast(prim.full([], math.nan, torch.float32, x.device), x.dtype)
    return prim.derived(_middle_along(_untracked(x).flatten(), 0, False, skip_nan)[0], "median(self)", x)


# The lower of the two middle values. Unless NaN is skipped, the first NaN is the answer.
def _middle_along(x: Tensor, dim: int, keepdim: bool, skip_nan: bool) -> Tuple[Tensor, Tensor]:
    _refuse_bool("median", x.dtype)
    values, indices = _sorted_to_choose("median", x, dim)
    numbers = (x == x).sum(dim, True)
    position = (numbers - 1).clamp_min(0) // 2
    if not skip_nan:
        position = torch.where(numbers < _extent(x, dim), numbers, position)
    return _chosen(values, indices, dim, position, keepdim)


def median(self: Tensor) -> Tensor:
    return _middle_of_all(self, False)


def median(self: Tensor, dim: int, keepdim: bool = False) -> _median:
    value, index = _middle_along(self, dim, keepdim, False)
    return _median(value, index)


def nanmedian(self: Tensor) -> Tensor:
    return _middle_of_all(self, True)


def nanmedian(self: Tensor, dim: int, keepdim: bool = False) -> _nanmedian:
    value, index = _middle_along(self, dim, keepdim, True)
    return _nanmedian(value, index)


# The least of the commonest values, and its last position.
def mode(self: Tensor, dim: int = -1, keepdim: bool = False) -> _mode:
    values, indices = _sorted_to_choose("mode", self, dim)
    if self.dim() == 0:
        return _mode(values, indices)
    positions = _along(prim.iota(self.size(dim), self.device), prim.wrap_dim(dim, self.dim()), self.dim())
    run_starts = torch.where(values != values.roll(1, dim), positions, 0).cummax(dim).values
    value, index = _chosen(values, indices, dim, (positions - run_starts).argmax(dim, True), keepdim)
    return _mode(value, index)


def _value_at_rank(ordered: Tensor, ranks: Tensor, interpolation: str) -> Tensor:
    if interpolation == "lower":
        return ordered.gather(-1, ranks.long())
    if interpolation == "higher":
        return ordered.gather(-1, ranks.ceil().long())
    if interpolation == "nearest":
        return ordered.gather(-1, ranks.round().long())
    below = ordered.gather(-1, ranks.long())
    above = ordered.gather(-1, ranks.ceil().long())
    if interpolation == "midpoint":
        return below.lerp(above, 0.5)
    if interpolation == "linear":
        return below.lerp(above, ranks.frac())
    raise RuntimeError(f"quantile: '{interpolation}' is not one of linear, lower, higher, midpoint and nearest")


def _quantile_levels(x: Tensor, q: Operand) -> Tensor:
    if x.dtype != torch.float32 and x.dtype != torch.float64:
        raise RuntimeError(f"quantile: needs torch.float32 or torch.float64, not {x.dtype}")
    if isinstance(q, Tensor):
        _require_same_dtype("quantile", x, q)
        _require_rank_between("quantile", q, 0, 1)
    _require_probability("quantile", q)
    return _operand_tensor(q, x.dtype, x.device)


# The tensor with the elements that are reduced together along a new last dimension.
def _reduced_last(x: Tensor, dim: Optional[int], keepdim: bool) -> Tensor:
    if dim is None:
        return x.reshape([1] * x.dim() + [-1]) if keepdim else x.flatten()
    axis = prim.wrap_dim(dim, x.dim())
    moved = x.unsqueeze(-1).transpose(axis, -1)
    return moved if keepdim or x.dim() == 0 else moved.squeeze(axis)


def _quantiles(x: Tensor, q: Operand, dim: Optional[int], keepdim: bool, interpolation: str, skip_nan: bool) -> Tensor:
    if x.numel() == 0:
        raise RuntimeError("quantile: the tensor has no elements")
    levels = _quantile_levels(x, q)
    ordered = _reduced_last(x, dim, keepdim).sort().values
    last = ordered.size(-1) - 1
    numbers = (ordered == ordered).sum(-1, True)
    ranks = levels.flatten() * (numbers - 1).clamp_min(0)
    if not skip_nan:
        ranks = torch.where(numbers <= last, last, ranks)
    result = _value_at_rank(ordered, ranks, interpolation)
    return result.squeeze(-1) if levels.dim() == 0 else result.movedim(-1, 0)


def quantile(
    self: Tensor, q: Operand, dim: Optional[int] = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    return _quantiles(self, q, dim, keepdim, interpolation, False)


def nanquantile(
    self: Tensor, q: Operand, dim: Optional[int] = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    return _quantiles(self, q, dim, keepdim, interpolation, True)
