# torch.fft, from the transforms of rows.ts.


def _fourier_norm(norm: Optional[str], inverse: bool) -> int:
    if norm is None or norm == "backward":
        return 2 if inverse else 0
    if norm != "ortho" and norm != "forward":
        raise RuntimeError(f"fft: norm must be 'backward', 'forward' or 'ortho', got '{norm}'")
    return 1 if norm == "ortho" else (0 if inverse else 2)


def _fourier_operand(input: Tensor) -> Tensor:
    if input.dtype == torch.float16 or input.dtype == torch.bfloat16:
        raise RuntimeError(f"fft: {input.dtype} is not supported; convert the tensor to float32 first")
    return _cast(input, _real_dtype(input))


# Moves `dim` to the end, and cuts or pads it to n elements.
def _fourier_input(input: Tensor, n: int, dim: int) -> Tensor:
    if n < 1:
        raise RuntimeError(f"fft: needs at least one element along dimension {dim}, got {n}")
    x = _fourier_operand(input).movedim(dim, -1)
    return x[..., :n] if n <= x.size(-1) else _pad_constant(x, [0, n - x.size(-1)], 0)


def _as_complex(x: Tensor) -> Tensor:
    return _cast(x, torch.promote_types(x.dtype, torch.complex64))


def _whole_spectrum(input: Tensor, n: Optional[int], dim: int, norm: int, inverse: bool) -> Tensor:
    length = input.size(dim) if n is None else n
    x = _fourier_input(input, length, dim)
    if x.is_complex():
        return _transform_complex(x, norm, inverse).movedim(-1, dim)
    half = _transform_reals(x, norm)
    return _mirrored_spectrum(half.conj() if inverse else half, length).movedim(-1, dim)


def _half_spectrum(input: Tensor, n: Optional[int], dim: int, norm: int) -> Tensor:
    if input.is_complex():
        raise RuntimeError(f"fft: this transform needs a real tensor, but got {input.dtype}")
    return _transform_reals(_fourier_input(input, input.size(dim) if n is None else n, dim), norm).movedim(-1, dim)


def _real_signal(input: Tensor, n: Optional[int], dim: int, norm: int) -> Tensor:
    length = 2 * (input.size(dim) - 1) if n is None else n
    if length < 1:
        raise RuntimeError(f"fft: needs at least one element in its result, got {length}")
    return _restore_reals(_as_complex(_fourier_input(input, length // 2 + 1, dim)), norm, length).movedim(-1, dim)


def fft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _whole_spectrum(input, n, dim, _fourier_norm(norm, False), False)


def ifft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _whole_spectrum(input, n, dim, _fourier_norm(norm, True), True)


def rfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _half_spectrum(input, n, dim, _fourier_norm(norm, False))


def irfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _real_signal(input, n, dim, _fourier_norm(norm, True))


def hfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _real_signal(input.conj(), n, dim, _fourier_norm(norm, False))


def ihfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _half_spectrum(input, n, dim, _fourier_norm(norm, True)).conj()


# Each dimension to transform, with its length if one is given.
def _fourier_axes(input: Tensor, s: Optional[List[int]], dim: Optional[List[int]]) -> List[Tuple[int, Optional[int]]]:
    dims = list(range(-input.dim() if s is None else -len(s), 0)) if dim is None else dim
    if s is not None and len(s) != len(dims):
        raise RuntimeError(f"fft: the sizes {s} and the dimensions {dims} must be equally many")
    axes: List[Tuple[int, Optional[int]]] = []
    for i, axis in enumerate(_distinct_axes("fft", dims, input.dim())):
        axes.append((axis, None if s is None or s[i] == -1 else s[i]))
    return axes


# The others, and then the last, which is the one that is cut in half.
def _halved_axes(
    input: Tensor, s: Optional[List[int]], dim: Optional[List[int]]
) -> Tuple[List[Tuple[int, Optional[int]]], int, Optional[int]]:
    axes = _fourier_axes(input, s, dim)
    if len(axes) == 0:
        raise RuntimeError("fft: this transform needs at least one dimension")
    return axes[:-1], axes[-1][0], axes[-1][1]


def _transform_axes(x: Tensor, axes: List[Tuple[int, Optional[int]]], norm: Optional[str], inverse: bool) -> Tensor:
    mode = _fourier_norm(norm, inverse)
    for axis, n in axes:
        x = _whole_spectrum(x, n, axis, mode, inverse)
    return x


def fftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    axes = _fourier_axes(input, s, dim)
    return _transform_axes(input if len(axes) > 0 else _as_complex(_fourier_operand(input)).clone(), axes, norm, False)


def fft2(input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None) -> Tensor:
    return torch.fft.fftn(input, s, dim, norm)


def ifftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    axes = _fourier_axes(input, s, dim)
    return _transform_axes(input if len(axes) > 0 else _as_complex(_fourier_operand(input)).clone(), axes, norm, True)


def ifft2(
    input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None
) -> Tensor:
    return torch.fft.ifftn(input, s, dim, norm)


def rfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    others, last, n = _halved_axes(input, s, dim)
    return _transform_axes(torch.fft.rfft(input, n, last, norm), others, norm, False)


def rfft2(
    input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None
) -> Tensor:
    return torch.fft.rfftn(input, s, dim, norm)


def ihfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    others, last, n = _halved_axes(input, s, dim)
    return _transform_axes(torch.fft.ihfft(input, n, last, norm), others, norm, True)


def ihfft2(
    input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None
) -> Tensor:
    return torch.fft.ihfftn(input, s, dim, norm)


def irfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    others, last, n = _halved_axes(input, s, dim)
    return torch.fft.irfft(_transform_axes(input, others, norm, True), n, last, norm)


def irfft2(
    input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None
) -> Tensor:
    return torch.fft.irfftn(input, s, dim, norm)


def hfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    others, last, n = _halved_axes(input, s, dim)
    return torch.fft.hfft(_transform_axes(input, others, norm, False), n, last, norm)


def hfft2(
    input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None
) -> Tensor:
    return torch.fft.hfftn(input, s, dim, norm)


def fftshift(input: Tensor, dim: Optional[List[int]] = None) -> Tensor:
    dims = list(range(input.dim())) if dim is None else dim
    return input.roll([input.size(axis) // 2 for axis in dims], dims)


def ifftshift(input: Tensor, dim: Optional[List[int]] = None) -> Tensor:
    dims = list(range(input.dim())) if dim is None else dim
    return input.roll([(input.size(axis) + 1) // 2 for axis in dims], dims)


def fftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
) -> Tensor:
    bins = (prim.iota(n, device) + n // 2) % max(n, 1) - n // 2
    return _cast(bins.double() / (n * d), _dtype_or(dtype, torch.float32))


def rfftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
) -> Tensor:
    bins = prim.iota(n // 2 + 1, device)
    return _cast(bins.double() / (n * d), _dtype_or(dtype, torch.float32))
