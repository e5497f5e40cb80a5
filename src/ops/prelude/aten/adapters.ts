# Behind the rows for which no operator of source means quite the same.


def _check_strided(layout: Optional[int]) -> None:
    if layout is not None and layout != torch.strided:
        raise NotImplementedError("sparse layouts are not supported")


def _truncating_divide(a: int, b: int) -> int:
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def _with_item_appended(items: List[T], item: T) -> List[T]:
    items.append(item)
    return items


def _with_item_set(items: List[T], index: int, item: T) -> List[T]:
    items[index] = item
    return items


def _set_data(x: Tensor, data: Tensor) -> None:
    x.data = data


# An empty list has the dtype of its type.
def _dtype_of_items(items: List[T], given: Optional[dtype]) -> Optional[dtype]:
    if given is None and torch.jit.isinstance(items, Union[List[int], List[List[int]], List[List[List[int]]]]):
        return torch.int64
    if given is None and torch.jit.isinstance(items, Union[List[bool], List[List[bool]], List[List[List[bool]]]]):
        return torch.bool
    return given


def _randint_like_below(
    x: Tensor, high: Tensor, *, dtype: Optional[dtype], device: Optional[device], memory_format: Optional[int]
) -> Tensor:
    return torch.randint_like(x, int(high), dtype=dtype, device=device, memory_format=memory_format)


# These two always have three results, of which those not asked for are empty.
def _unique_values(x: Tensor, sorted: bool, return_inverse: bool, return_counts: bool) -> Tuple[Tensor, Tensor, Tensor]:
    values, inverse, counts = _distinct(x, None, True)
    return values, inverse if return_inverse else counts[:0], counts if return_counts else counts[:0]


def _unique_runs(
    x: Tensor, return_inverse: bool, return_counts: bool, dim: Optional[int]
) -> Tuple[Tensor, Tensor, Tensor]:
    values, inverse, counts = _distinct(x, dim, False)
    if dim is not None:
        return values, inverse, counts
    return values, inverse if return_inverse else counts[:0], counts if return_counts else counts[:0]


# With no end, it goes up to the last integer that the dtype holds exactly.
def _random_from(x: Tensor, low: int, to: Optional[int]) -> Tensor:
    if to is not None:
        return x.random_(low, to)
    if x.is_floating_point():
        return x.random_(low, int(2 / torch.finfo(x.dtype).eps) + 1)
    largest = 1 if x.dtype == torch.bool else torch.iinfo(x.dtype).max
    return x.random_(low, largest if x.dtype == torch.int64 else largest + 1)


def _number_in(operand: Operand) -> Scalar:
    return operand.item() if isinstance(operand, Tensor) else operand
