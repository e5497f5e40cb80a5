# Values that serve as indices and sizes.


class _slice(NamedTuple):
    start: Optional[int]
    stop: Optional[int]
    step: Optional[int]


def slice(stop: Optional[int]) -> _slice:
    return _slice(None, stop, None)


def slice(start: Optional[int], stop: Optional[int], step: Optional[int] = None) -> _slice:
    return _slice(start, stop, step)


# For a tensor that is passed where an int is wanted. Unlike int(), it never drops a fraction.
def _implicit_int(x: Tensor) -> int:
    if x.is_floating_point():
        raise TypeError(f"an int is needed here, but this tensor holds {x.dtype}; use int()")
    return int(x)


# Of a torch.Size.
@method
def numel(self: List[int]) -> int:
    return _size_product(self)
