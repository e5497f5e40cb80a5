# The work around a mapped call, which maps dimension 0 of its inputs and stacks its results there. See vmap.c.


def _vmap_input(x: Tensor, dim: int, sizes: List[int]) -> Tensor:
    if x.is_nested:
        raise ValueError("vmap: a nested tensor cannot be mapped; use unbind()")
    if dim >= x.dim() or dim < -x.dim():
        raise ValueError(f"vmap: in_dims names dimension {dim} of a tensor that has {x.dim()}")
    sizes.append(x.size(dim))
    return x if dim == 0 else x.movedim(dim, 0)


def _vmap_row_count(sizes: List[int]) -> int:
    if len(sizes) == 0:
        raise ValueError("vmap: no tensor is mapped")
    if sizes.count(sizes[0]) != len(sizes):
        raise ValueError(f"vmap: the mapped dimensions must have one size, but have {sizes}")
    return sizes[0]


# Where each row's count of random draws starts. A negative one forbids them.
def _vmap_seeds(rows: int, randomness: str) -> Tensor:
    if randomness == "error":
        return torch.full([rows], -1)
    if randomness != "different" and randomness != "same":
        raise ValueError(f"vmap: randomness must be 'error', 'different' or 'same', not '{randomness}'")
    bits = prim.random([rows if randomness == "different" else 1], "bits", torch.int64, None)
    return (bits >> 1).expand([rows])


def _vmap_seed_row(seed: Tensor) -> None:
    prim.set_draws(int(seed))


def _vmap_step(rows: int, chunk_size: Optional[int]) -> int:
    if chunk_size is None:
        return max(rows, 1)
    if chunk_size < 1:
        raise ValueError(f"vmap: chunk_size must be positive, but is {chunk_size}")
    return max(min(rows, chunk_size), 1)


# With no rows, one of zeros shows what shapes the results have.
def _vmap_chunk(x: Tensor, start: int, count: int) -> Tensor:
    if x.size(0) == 0:
        return x.new_zeros(_resized(x, 0, 1))
    return torch.slice(x, 0, start, start + count)


# The result for all rows, with those of the first chunk in place.
def _vmap_whole(first: Tensor, rows: int) -> Tensor:
    if rows == first.size(0):
        return first
    if rows == 0:
        return first[:0].clone()
    whole = first.new_empty(_resized(first, 0, rows))
    whole[: first.size(0)] = first
    return whole


def _vmap_store(wholes: List[Tensor], parts: List[Tensor], start: int) -> None:
    if len(parts) != len(wholes):
        raise RuntimeError("vmap: the rows give results that differ in length or keys")
    for whole, part in zip(wholes, parts):
        if whole.dtype != part.dtype or whole.shape[1:] != part.shape[1:]:
            raise RuntimeError(
                f"vmap: one row gives a result of {whole.dtype} and shape {list(whole.shape[1:])}, "
                f"and another one of {part.dtype} and shape {list(part.shape[1:])}"
            )
        whole[start : start + part.size(0)] = part


def _vmap_output(stacked: Tensor, dim: int) -> Tensor:
    return stacked if dim == 0 else stacked.movedim(0, dim)
