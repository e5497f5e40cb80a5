# Reducing runs of neighbours along one dimension.

segment_reduce = torch._segment_reduce


# Where each segment starts and the last one ends.
def _segment_bounds(data: Tensor, lengths: Optional[Tensor], offsets: Optional[Tensor], unsafe: bool) -> Tensor:
    if offsets is not None:
        _require_indices("segment_reduce", offsets)
        return offsets.long()
    if lengths is None:
        raise RuntimeError("segment_reduce: give lengths or offsets")
    _require_indices("segment_reduce", lengths)
    bounds = _pad_constant(lengths.long().cumsum(-1), [1, 0], 0)
    if not unsafe and bool((bounds[..., -1] != data.size(lengths.dim() - 1)).any()):
        raise RuntimeError("segment_reduce: the lengths must add up to the size of the data")
    return bounds


def _segment_identity(reduce: str) -> float:
    if reduce == "amax" or reduce == "amin":
        return -math.inf if reduce == "amax" else math.inf
    if reduce != "sum" and reduce != "mean" and reduce != "prod":
        raise RuntimeError(f"segment_reduce: reduce must be 'max', 'min', 'sum', 'mean' or 'prod', not '{reduce}'")
    return 1.0 if reduce == "prod" else 0.0


@public
def _segment_reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Optional[Tensor] = None,
    indices: Optional[Tensor] = None,
    offsets: Optional[Tensor] = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Optional[Scalar] = None,
) -> Tensor:
    _require_floating("segment_reduce", data.dtype)
    if indices is not None:
        raise RuntimeError("segment_reduce: indices are not supported, as in PyTorch")
    axis = prim.wrap_dim(axis, data.dim())
    bounds = _segment_bounds(data, lengths, offsets, unsafe)
    if bounds.dim() != axis + 1 or bounds.shape[:-1] != data.shape[:axis]:
        raise RuntimeError(f"segment_reduce: the segments do not fit dimension {axis} of {list(data.shape)}")
    sizes = bounds.diff()
    if bool((sizes < 0).any() | (bounds < 0).any() | (bounds > data.size(axis)).any()):
        raise RuntimeError("segment_reduce: a segment has a negative length, or lies outside the data")
    trailing = [1] * (data.dim() - bounds.dim())
    # What lies outside all segments goes to one more at either end.
    positions = prim.iota(data.size(axis), data.device).expand(data.shape[: axis + 1])
    owners = torch.searchsorted(bounds, positions, right=True).view(positions.shape + trailing).expand(data.shape)
    combine = "a" + reduce if reduce == "max" or reduce == "min" else reduce
    identity = _segment_identity(combine)
    starts = data.new_full(_resized(data, axis, bounds.size(-1) + 1), identity if initial is None else initial)
    totals = starts.scatter_reduce(axis, owners, data, "sum" if combine == "mean" else combine)
    totals = torch.slice(totals, axis, 1, -1).contiguous()
    if combine != "mean":
        return totals
    return totals / (sizes if initial is None else sizes.clamp_min(1)).view(sizes.shape + trailing)
