# Checks and conversions that layers, products and linear algebra have in common.


def _require_rank(name: str, x: Tensor, rank: int) -> None:
    _require_rank_between(name, x, rank, rank)


def _require_same_shape(name: str, first: Tensor, second: Tensor) -> None:
    if first.shape != second.shape:
        raise ValueError(
            f"{name}: the tensors must have one shape, but are {list(first.shape)} and {list(second.shape)}"
        )


# Unlike _widened, this leaves integers as they are.
def _working(x: Tensor) -> Tensor:
    return _cast(x, _working_dtype(x.dtype))


def _size_product(sizes: List[int]) -> int:
    count = 1
    for size in sizes:
        count *= size
    return count


def _maybe_inplace(input: Tensor, result: Tensor, inplace: bool) -> Tensor:
    return prim.assign_result(input, result) if inplace else result
