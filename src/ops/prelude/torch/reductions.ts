# Reductions and scans. An empty list of dimensions means all of them.


class _max(NamedTuple):
    values: Tensor
    indices: Tensor


class _min(NamedTuple):
    values: Tensor
    indices: Tensor


class _aminmax(NamedTuple):
    min: Tensor
    max: Tensor


class _cummax(NamedTuple):
    values: Tensor
    indices: Tensor


class _cummin(NamedTuple):
    values: Tensor
    indices: Tensor


def _reduce_over(x: Tensor, combine: str, dims: Optional[List[int]], keepdim: bool) -> Tensor:
    if x.is_nested:
        return _nested_reduction(x, combine, dims, keepdim)
    if dims is None:
        return prim.reduce(x, combine, [], keepdim)
    return prim.reduce(x, combine, dims, keepdim)


# Sums and products of integers and bools are int64.
def _accumulated(x: Tensor, wanted: Optional[dtype]) -> Tensor:
    if wanted is None:
        return _cast(x, torch.int64 if torch.can_cast(x.dtype, torch.int64) else x.dtype)
    return _cast(x, wanted)


def sum(
    self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    return _reduce_over(_accumulated(self, dtype), "sum", dim, keepdim)


def nansum(
    self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    return torch.where(self.isnan(), False, self).sum(dim, keepdim, dtype=dtype)


def prod(self: Tensor, *, dtype: Optional[dtype] = None) -> Tensor:
    x = _accumulated(self, dtype)
    return _complex_product(x.flatten(), 0) if x.is_complex() else prim.reduce(x, "prod", [], False)


def prod(self: Tensor, dim: int, keepdim: bool = False, *, dtype: Optional[dtype] = None) -> Tensor:
    x = _accumulated(self, dtype)
    if not x.is_complex():
        return prim.reduce(x, "prod", [dim], keepdim)
    return _complex_product(x, dim).unsqueeze(dim) if keepdim and x.dim() > 0 else _complex_product(x, dim)


def count_nonzero(self: Tensor, dim: Optional[List[int]] = None) -> Tensor:
    return self.bool().sum(dim)


@method
def sum_to_size(self: Tensor, size: List[int]) -> Tensor:
    if torch.broadcast_shapes(size, self.size()) != self.size():
        raise RuntimeError(f"sum_to_size: {size} does not broadcast to {list(self.shape)}")
    extra = self.dim() - len(size)
    dims = [dim for dim in range(self.dim()) if dim < extra or size[dim - extra] != self.size(dim)]
    return self.sum(dims, True).view(size) if len(dims) > 0 or len(size) == 0 else self


# Here alone, an empty list of dimensions reduces none. Bytes stay bytes.
def _reduce_truth(x: Tensor, combine: str, dims: Optional[List[int]], keepdim: bool) -> Tensor:
    if dims is not None and len(dims) == 0:
        result = x != 0
    else:
        result = _reduce_over(x.bool(), combine, dims, keepdim)
    return result.byte() if x.dtype == torch.uint8 else result


def all(self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False) -> Tensor:
    return _reduce_truth(self, "prod", dim, keepdim)


def any(self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False) -> Tensor:
    return _reduce_truth(self, "sum", dim, keepdim)


def amax(self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False) -> Tensor:
    return _reduce_over(self, "max", dim, keepdim)


def amin(self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False) -> Tensor:
    return _reduce_over(self, "min", dim, keepdim)


def aminmax(self: Tensor, *, dim: Optional[int] = None, keepdim: bool = False) -> _aminmax:
    if dim is None:
        return _aminmax(self.amin(None, keepdim), self.amax(None, keepdim))
    return _aminmax(self.amin([dim], keepdim), self.amax([dim], keepdim))


def max(self: Tensor) -> Tensor:
    return _reduce_over(self, "max", None, False)


def max(self: Tensor, other: Tensor) -> Tensor:
    return torch.maximum(self, other)


def max(self: Tensor, dim: int, keepdim: bool = False) -> _max:
    values, indices = prim.reduce_index(self, "max", dim, keepdim)
    return _max(values, indices)


def min(self: Tensor) -> Tensor:
    return _reduce_over(self, "min", None, False)


def min(self: Tensor, other: Tensor) -> Tensor:
    return torch.minimum(self, other)


def min(self: Tensor, dim: int, keepdim: bool = False) -> _min:
    values, indices = prim.reduce_index(self, "min", dim, keepdim)
    return _min(values, indices)


def _position_of(x: Tensor, combine: str, dim: Optional[int], keepdim: bool) -> Tensor:
    if dim is not None:
        return prim.reduce_index(x, combine, dim, keepdim)[1]
    position = prim.reduce_index(x.flatten(), combine, 0, False)[1]
    return position.view([1] * x.dim()) if keepdim else position


def argmax(self: Tensor, dim: Optional[int] = None, keepdim: bool = False) -> Tensor:
    _refuse_bool("argmax", self.dtype)
    return _position_of(self, "max", dim, keepdim)


def argmin(self: Tensor, dim: Optional[int] = None, keepdim: bool = False) -> Tensor:
    _refuse_bool("argmin", self.dtype)
    return _position_of(self, "min", dim, keepdim)


def _log_of_sums(self: Tensor, dim: List[int], keepdim: bool) -> Tensor:
    x = _widened(_untracked(self))
    if x.numel() > 0:
        largest = prim.reduce(x.real, "max", dim, True)
    else:
        largest = x.new_zeros([])
    shift = torch.where(largest.abs() == math.inf, 0.0, largest)
    result = _cast(prim.reduce((x - shift).exp(), "sum", dim, True).log() + shift, _real_dtype(self))
    if keepdim:
        return result
    return result.squeeze(dim) if len(dim) > 0 else result.squeeze()


def logsumexp(self: Tensor, dim: List[int], keepdim: bool = False) -> Tensor:
    return prim.derived(_log_of_sums(self, dim, keepdim), "logsumexp(self, dims)", self, dim)


def softmax(self: Tensor, dim: int, dtype: Optional[dtype] = None) -> Tensor:
    return prim.softmax(_cast_if_given(self, dtype), dim, False)


def log_softmax(self: Tensor, dim: int, dtype: Optional[dtype] = None) -> Tensor:
    return prim.softmax(_cast_if_given(self, dtype), dim, True)


def cumsum(self: Tensor, dim: int, *, dtype: Optional[dtype] = None) -> Tensor:
    return prim.scan(_accumulated(self, dtype), "sum", dim)


def cumprod(self: Tensor, dim: int, *, dtype: Optional[dtype] = None) -> Tensor:
    x = _accumulated(self, dtype)
    return _complex_cumprod(x, dim) if x.is_complex() else prim.scan(x, "prod", dim)


def logcumsumexp(self: Tensor, dim: int) -> Tensor:
    return _complex_logcumsumexp(self, dim) if self.is_complex() else prim.scan(self, "logsumexp", dim)


def cummax(self: Tensor, dim: int) -> _cummax:
    values, indices = prim.scan_index(self, "max", dim)
    return _cummax(values, indices)


def cummin(self: Tensor, dim: int) -> _cummin:
    values, indices = prim.scan_index(self, "min", dim)
    return _cummin(values, indices)
