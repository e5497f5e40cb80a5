# What operators meant in older versions of the archive format.


def _divides_as_integers(x: Tensor, other: Operand) -> bool:
    if isinstance(other, Tensor):
        return not x.is_floating_point() and not x.is_complex() and not other.is_floating_point()
    return not x.is_floating_point() and not x.is_complex() and not isinstance(other, float)


def _div_of_version_3(x: Tensor, other: Operand) -> Tensor:
    if _divides_as_integers(x, other):
        return torch.div(x, other, rounding_mode="trunc")
    return x / other


def _div_in_place_of_version_3(x: Tensor, other: Operand) -> Tensor:
    if _divides_as_integers(x, other):
        return x.div_(other, rounding_mode="trunc")
    return x.div_(other)


def _full_of_version_4(
    size: List[int], fill_value: Scalar, *, dtype: Optional[dtype] = None, device: Optional[device] = None
) -> Tensor:
    return torch.full(size, fill_value, dtype=_dtype_or(dtype, torch.float32), device=device)


def _linspace_of_version_7(
    start: Scalar,
    end: Scalar,
    steps: Optional[int] = None,
    *,
    dtype: Optional[dtype] = None,
    device: Optional[device] = None,
) -> Tensor:
    return torch.linspace(start, end, 100 if steps is None else steps, dtype=dtype, device=device)


def _logspace_of_version_8(
    start: Scalar,
    end: Scalar,
    steps: Optional[int] = None,
    base: float = 10.0,
    *,
    dtype: Optional[dtype] = None,
    device: Optional[device] = None,
) -> Tensor:
    return torch.logspace(start, end, 100 if steps is None else steps, base, dtype=dtype, device=device)
