# Looking up rows by index.


def _check_padding_index(padding_idx: int, weight: Tensor) -> None:
    if padding_idx < -weight.size(0) or padding_idx >= weight.size(0):
        raise RuntimeError(f"embedding: padding_idx {padding_idx} is outside a table of {weight.size(0)} rows")


# Rescales, in the table itself, those of the chosen rows that are too long.
def _limit_row_norms(weight: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> None:
    rows = weight.index_select(0, indices)
    norms = torch.linalg.vector_norm(rows, norm_type, [1], True)
    weight.detach()[indices] = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows).detach()


def _looked_up(weight: Tensor, input: Tensor, padding_idx: Optional[int], by_frequency: bool) -> Tensor:
    schema = "embedding(weight, input, padding_idx, by_frequency)"
    return prim.derived(_untracked(weight).index_select(0, input), schema, weight, input, padding_idx, by_frequency)


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: Optional[int] = None,
    max_norm: Optional[float] = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    _require_rank("embedding", weight, 2)
    if padding_idx is not None:
        _check_padding_index(padding_idx, weight)
    if max_norm is not None:
        _limit_row_norms(weight, input.reshape([-1]), max_norm, norm_type)
    if input.is_nested:
        rows = _looked_up(weight, _nested_elements(input), padding_idx, scale_grad_by_freq)
        return _nested_like(input, rows, [weight.size(1)])
    if input.dim() == 1:
        return _looked_up(weight, input, padding_idx, scale_grad_by_freq)
    return _looked_up(weight, input.reshape([-1]), padding_idx, scale_grad_by_freq).view(input.shape + [weight.size(1)])


def _bag_starts(input: Tensor, offsets: Optional[Tensor]) -> Tensor:
    if input.dim() == 2 and offsets is None:
        return prim.iota(input.size(0), input.device) * input.size(1)
    if input.dim() != 1 or offsets is None:
        raise ValueError("embedding_bag: expected either a 1-dimensional input with offsets, or a 2-dimensional one")
    _require_rank("embedding_bag", offsets, 1)
    if bool((offsets[:1] != 0).any() | (offsets > input.size(0)).any()):
        raise RuntimeError(f"embedding_bag: offsets must start at 0 and stay within the {input.size(0)} indices")
    return offsets.to(torch.int64)


# Rows whose owner is `bags` go to a spare bag that is dropped. An empty bag gives zeros.
def _combine_bags(rows: Tensor, owners: Tensor, bags: int, mode: str) -> Tensor:
    start = prim.full([bags + 1, rows.size(1)], -math.inf if mode == "max" else 0.0, rows.dtype, rows.device)
    combine = "max" if mode == "max" else "sum"
    combined = prim.scatter_(start, 0, owners.unsqueeze(1).expand(rows.shape), rows, combine)[:bags]
    if mode == "sum":
        return combined
    counts = prim.full([bags + 1], 0, torch.int64, rows.device)
    counts = prim.scatter_(counts, 0, owners, torch.ones_like(owners), "sum")[:bags].unsqueeze(1)
    return torch.where(counts == 0, 0.0, combined if mode == "max" else combined / counts)


# Bags of one size are summed as their rows are read.
def _even_bags(input: Tensor, weight: Tensor, mode: str) -> Tensor:
    _require_rank("embedding_bag", weight, 2)
    _require_indices("embedding_bag", input)
    places = input.long().t().unsqueeze(2)
    ones = prim.full([], 1, _working(weight[:0]).dtype, weight.device).expand(places.shape)
    sums = _mixed(weight, 0, places, ones, False)
    return (sums / input.size(1) if mode == "mean" else sums).to(weight.dtype)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Optional[Tensor] = None,
    max_norm: Optional[float] = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Optional[Tensor] = None,
    include_last_offset: bool = False,
    padding_idx: Optional[int] = None,
) -> Tensor:
    _require_floating("embedding_bag", weight.dtype)
    if mode != "sum" and mode != "mean" and mode != "max":
        raise ValueError(f"embedding_bag: mode must be 'sum', 'mean' or 'max', got '{mode}'")
    is_plain = offsets is None and max_norm is None and padding_idx is None and per_sample_weights is None
    if is_plain and input.dim() == 2 and input.numel() > 0 and mode != "max" and not prim.is_recording():
        return _even_bags(input, weight, mode)
    starts = _bag_starts(input, offsets)
    bags = starts.size(0) - 1 if include_last_offset and offsets is not None else starts.size(0)
    indices = input.reshape([-1])
    rows = _working(F.embedding(indices, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq))
    if per_sample_weights is not None:
        if mode != "sum":
            raise RuntimeError("embedding_bag: per_sample_weights needs mode='sum'")
        _require_same_shape("embedding_bag", input, per_sample_weights)
        _require_same_dtype("embedding_bag", weight, per_sample_weights)
        rows = rows * per_sample_weights.reshape([-1, 1])
    owners = torch.searchsorted(starts[1:], prim.iota(indices.size(0), input.device), right=True)
    if padding_idx is not None:
        owners = torch.where(indices == padding_idx % weight.size(0), bags, owners)
    return _combine_bags(rows, owners, bags, mode).to(weight.dtype)


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    if tensor.dtype != torch.int64:
        raise RuntimeError(f"one_hot: classes must be int64, got {tensor.dtype}")
    if num_classes == -1 and tensor.numel() > 0:
        num_classes = int(tensor.max()) + 1
    if num_classes <= 0:
        raise RuntimeError("one_hot: num_classes must be positive, or -1 with a tensor that holds some class")
    places = tensor.unsqueeze(-1)
    result = prim.full(tensor.shape + [num_classes], 0, torch.int64, tensor.device)
    return prim.scatter_(result, -1, places, torch.ones_like(places), "assign")
