# Finding values in sorted sequences.


# Binary search along the last dimension, for all values at once.
def _bisect(ordered: Tensor, values: Tensor, right: bool) -> Tensor:
    if ordered.is_cpu and values.is_cpu and not values.is_complex():
        return prim.search(ordered, values, right)
    length = ordered.size(-1)
    low = prim.full(values.size(), 0, torch.int64, values.device)
    high = low + length
    remaining = length
    while remaining > 0:
        middle = (low + high) >> 1
        probe = ordered.gather(-1, middle.clamp_max(length - 1))
        is_past = (probe > values if right else probe >= values) | (low == high)
        low = torch.where(is_past, low, middle + 1)
        high = torch.where(is_past, middle, high)
        remaining = remaining // 2
    return low


def _insertion_points(ordered: Tensor, values: Tensor, right: bool) -> Tensor:
    _require_rank_at_least("searchsorted", ordered, 1)
    if ordered.dim() == 1:
        return _bisect(ordered, values.flatten(), right).view(values.size())
    if ordered.size()[:-1] != values.size()[:-1]:
        shapes = f"{list(ordered.shape)} and {list(values.shape)}"
        raise RuntimeError(f"searchsorted: the shapes {shapes} may differ only in the last dimension")
    return _bisect(ordered, values, right)


def _searches_right(right: bool, side: Optional[str]) -> bool:
    if side is None:
        return right
    if side != "left" and side != "right":
        raise RuntimeError(f"searchsorted: side must be 'left' or 'right', not '{side}'")
    if side == "left" and right:
        raise RuntimeError("searchsorted: side='left' contradicts right=True")
    return side == "right"


def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Optional[str] = None,
    sorter: Optional[Tensor] = None,
) -> Tensor:
    common = torch.result_type(sorted_sequence, input)
    ordered = _cast(sorted_sequence, common)
    if sorter is not None:
        if not sorter.is_same_size(ordered):
            raise RuntimeError(f"searchsorted: sorter has shape {list(sorter.shape)}, not {list(ordered.shape)}")
        ordered = ordered.gather(-1, sorter)
    points = _insertion_points(ordered, _operand_tensor(input, common, ordered.device), _searches_right(right, side))
    return points.int() if out_int32 else points


def bucketize(input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    _require_rank_between("bucketize", boundaries, 1, 1)
    return torch.searchsorted(boundaries, input, out_int32=out_int32, right=right)


def _is_among(values: Tensor, candidates: Tensor) -> Tensor:
    _refuse_bool("isin", values.dtype)
    ordered = candidates[candidates == candidates].sort().values  # NaN equals nothing, and would mislead the search.
    if ordered.numel() == 0:
        return values.new_zeros(values.size(), dtype=torch.bool)
    return ordered[torch.searchsorted(ordered, values).clamp_max(ordered.numel() - 1)] == values


def isin(elements: Tensor, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    if isinstance(test_elements, Tensor):
        found = _is_among(elements, test_elements.flatten())
    else:
        found = elements == test_elements
    return ~found if invert else found


def isin(element: Scalar, test_elements: Tensor, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    found = (test_elements == element).any()
    return ~found if invert else found
