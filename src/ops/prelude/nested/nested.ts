# Nested tensors. A table of components has a row for each: its offset, its sizes, then its strides.


def _component_sizes(x: Tensor) -> Tensor:
    return prim.components(x)[:, 1 : x.dim()]


# Components of these sizes, contiguous and back to back.
def _packed_components(sizes: Tensor) -> Tensor:
    ones = sizes.new_ones([sizes.size(0), 1])
    strides = torch.cat([ones, sizes.clamp(min=1).flip([1]).cumprod(1)], 1).flip([1])[:, 1:]
    counts = torch.cat([ones, sizes], 1).prod(1, True)
    return torch.cat([counts.cumsum(0) - counts, sizes, strides], 1)


# Components of these sizes, at the start of each item of `dense`.
def _components_within(dense: Tensor, sizes: Tensor) -> Tensor:
    count = sizes.size(0)
    offsets = prim.iota(count, sizes.device) * dense.stride(0) + dense.storage_offset()
    strides = torch.tensor(dense.stride()[1:], dtype=torch.int64, device=sizes.device)
    return torch.cat([offsets.unsqueeze(1), sizes, strides.expand([count, dense.dim() - 1])], 1)


def _item_sizes(dense: Tensor) -> Tensor:
    sizes = torch.tensor(dense.size()[1:], dtype=torch.int64, device=torch.device("cpu"))
    return sizes.expand([dense.size(0), dense.dim() - 1])


# All elements in order.
def _nested_elements(x: Tensor) -> Tensor:
    return x.contiguous().as_strided([x.numel()], [1], 0)


# As size(), with -1 where the components differ.
def _nested_shape(x: Tensor) -> List[int]:
    return [prim.common_size(x, dim) for dim in range(x.dim())]


# New elements in the shapes of x's components, to each of which `trailing` is added.
def _nested_like(x: Tensor, elements: Tensor, trailing: List[int]) -> Tensor:
    sizes = _component_sizes(x)
    more = torch.tensor(trailing, dtype=torch.int64, device=sizes.device).expand([x.size(0), len(trailing)])
    table = _packed_components(torch.cat([sizes, more], 1))
    return prim.nest_again(elements, table, x.dim() + len(trailing), prim.is_jagged(x))


def _same_components(x: Tensor, y: Tensor) -> bool:
    return x.is_nested and y.is_nested and torch.equal(_component_sizes(x), _component_sizes(y))


# A jagged tensor's result is dense once its ragged dimension, 1, is gone.
def _nested_reduction(x: Tensor, combine: str, dims: Optional[List[int]], keepdim: bool) -> Tensor:
    if dims is None or len(dims) == 0:
        total = prim.reduce(_nested_elements(x), combine, [], False)
        return total.view([1] * x.dim()) if keepdim else total
    reduced = prim.reduce(x, combine, dims, keepdim)
    shape = _nested_shape(reduced)
    if prim.is_jagged(x) and (1 in dims or 1 - x.dim() in dims) and -1 not in shape:
        return _nested_elements(reduced).view(shape)
    return reduced


def _asks_for_jagged(layout: Optional[int]) -> bool:
    if layout is not None and layout != torch.strided and layout != torch.jagged:
        raise RuntimeError("a nested tensor's layout must be torch.strided or torch.jagged")
    return layout is not None and layout == torch.jagged


def as_nested_tensor(
    ts: List[Tensor], dtype: Optional[dtype] = None, device: Optional[device] = None, layout: Optional[int] = None
) -> Tensor:
    rank = ts[0].dim() if len(ts) > 0 else 0
    for part in ts:
        if part.is_nested:
            raise RuntimeError("a nested tensor cannot hold nested tensors")
        if part.dim() != rank:
            raise RuntimeError(f"the components of a nested tensor must have one rank, not {rank} and {part.dim()}")
    if len(ts) == 0:
        elements = torch.zeros([0], dtype=dtype, device=device)
    else:
        wanted = _dtype_or(dtype, ts[0].dtype)
        elements = torch.cat([part.to(wanted).reshape([-1]) for part in ts]).to(device)
    sizes = torch.tensor([part.size() for part in ts], dtype=torch.int64, device=torch.device("cpu"))
    return prim.nest(elements, _packed_components(sizes.reshape([len(ts), rank])), rank + 1, _asks_for_jagged(layout))


def as_nested_tensor(
    ts: Tensor, dtype: Optional[dtype] = None, device: Optional[device] = None, layout: Optional[int] = None
) -> Tensor:
    if ts.is_nested:
        return ts.to(device, dtype)
    _require_rank_at_least("as_nested_tensor", ts, 2)
    dense = ts.to(device, dtype).contiguous()
    return prim.nest(dense, _components_within(dense, _item_sizes(dense)), dense.dim(), _asks_for_jagged(layout))


def nested_tensor(
    tensor_list: List[Tensor],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    return torch.nested.as_nested_tensor([part.detach() for part in tensor_list], dtype, device, layout)


def nested_tensor(
    tensor_list: List[List[int]],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
) -> Tensor:
    return torch.nested.as_nested_tensor([torch.tensor(row, dtype=dtype) for row in tensor_list], dtype, device, layout)


def nested_tensor(
    tensor_list: List[List[float]],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
) -> Tensor:
    return torch.nested.as_nested_tensor([torch.tensor(row, dtype=dtype) for row in tensor_list], dtype, device, layout)


# Component i is a view of values[offsets[i] : offsets[i + 1]], or of the first lengths[i] items from offsets[i].
def nested_tensor_from_jagged(values: Tensor, offsets: Optional[Tensor] = None, lengths: Optional[Tensor] = None) -> Tensor:
    _require_rank_at_least("nested_tensor_from_jagged", values, 1)
    if offsets is not None:
        bounds = _jagged_positions(offsets)
        starts = bounds[:-1]
        counts = bounds[1:] - starts if lengths is None else _jagged_positions(lengths)
    elif lengths is not None:
        counts = _jagged_positions(lengths)
        starts = counts.cumsum(0) - counts
    else:
        raise RuntimeError("nested_tensor_from_jagged: give offsets, lengths or both")
    if values.is_nested or counts.size(0) != starts.size(0):
        raise RuntimeError("nested_tensor_from_jagged: needs dense values, and one more offset than lengths")
    if bool(((starts < 0) | (counts < 0) | (counts > values.size(0) - starts)).any()):
        raise RuntimeError(f"nested_tensor_from_jagged: a component lies outside the {values.size(0)} values")
    firsts = starts * values.stride(0) + values.storage_offset()
    rest = torch.tensor(values.size()[1:] + values.stride(), dtype=torch.int64, device=starts.device)
    table = torch.cat([torch.stack([firsts, counts], 1), rest.expand([starts.size(0), -1])], 1)
    return prim.nest(values, table, values.dim() + 1, True)


def _jagged_positions(positions: Tensor) -> Tensor:
    if positions.dim() != 1 or positions.is_floating_point():
        raise RuntimeError("nested_tensor_from_jagged: offsets and lengths must be vectors of integers")
    return positions.long().cpu()


# Component i holds the chosen elements of row i, where a row runs along the last dimension.
def masked_select(tensor: Tensor, mask: Tensor) -> Tensor:
    _require_rank_at_least("nested.masked_select", tensor, 1)
    if tensor.is_nested or mask.is_nested:
        raise RuntimeError("nested.masked_select: needs dense tensors")
    counts = mask.expand(tensor.shape).sum(-1).flatten()
    return torch.nested.nested_tensor_from_jagged(tensor.masked_select(mask), None, counts)


# Component i is a view of tensor[i], from start[i].
def narrow(tensor: Tensor, dim: int, start: Operand, length: Operand, layout: Optional[int] = None) -> Tensor:
    _require_rank_at_least("nested.narrow", tensor, 2)
    if not _asks_for_jagged(layout):
        if isinstance(start, Tensor) or isinstance(length, Tensor):
            raise RuntimeError("nested.narrow: only the jagged layout takes a tensor for start or length")
        return torch.nested.as_nested_tensor(tensor.unbind()).narrow(dim, int(start), int(length))
    if dim != 1:
        raise RuntimeError("nested.narrow: the jagged layout is narrowed only along dimension 1")
    count, width = tensor.size(0), tensor.size(1)
    starts = _jagged_positions(_operand_tensor(start, torch.int64, None).expand([count]))
    lengths = _jagged_positions(_operand_tensor(length, torch.int64, None).expand([count]))
    if bool(((starts < 0) | (starts + lengths > width)).any()):
        raise RuntimeError(f"nested.narrow: a component reaches outside the {width} items of its row")
    offsets = torch.cat([starts + prim.iota(count, starts.device) * width, starts.new_full([1], count * width)])
    return torch.nested.nested_tensor_from_jagged(tensor.flatten(0, 1), offsets, lengths)


def to_padded_tensor(input: Tensor, padding: float, output_size: Optional[List[int]] = None) -> Tensor:
    if not input.is_nested:
        raise RuntimeError("to_padded_tensor: needs a nested tensor")
    sizes = _component_sizes(input)
    if input.size(0) == 0:
        return input.new_full([0] * input.dim() if output_size is None else output_size, padding)
    largest: List[int] = sizes.amax(0).tolist()
    needed = [input.size(0)] + largest
    shape = needed if output_size is None else output_size
    if len(shape) != len(needed) or any([size < least for size, least in zip(shape, needed)]):
        raise RuntimeError(f"to_padded_tensor: an output_size of {shape} does not hold {needed}")
    padded = input.new_full(shape, padding)
    prim.nest_again(padded, _components_within(padded, sizes), input.dim(), False).copy_(input)
    return padded
