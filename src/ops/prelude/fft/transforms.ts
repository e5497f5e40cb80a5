# torch.fft, for float32 and complex64.


# What a transform of n elements is multiplied by.
def _fourier_scale(norm: Optional[str], n: int, inverse: bool) -> float:
    mode = "backward" if norm is None else norm
    if mode == "ortho":
        return 1 / math.sqrt(n)
    if mode != "backward" and mode != "forward":
        raise RuntimeError(f"fft: norm must be 'backward', 'forward' or 'ortho', got '{mode}'")
    return 1 / n if inverse == (mode == "backward") else 1.0


# Moves `dim` to the end, and cuts or pads it to n elements.
def _fourier_input(input: Tensor, n: int, dim: int) -> Tensor:
    if n < 1:
        raise RuntimeError(f"fft: needs at least one element along dimension {dim}, got {n}")
    x = _cast(input, _real_dtype(input)).movedim(dim, -1)
    return x[..., :n] if n <= x.size(-1) else F.pad(x, [0, n - x.size(-1)])


def _complex_transform(input: Tensor, n: Optional[int], dim: int, norm: Optional[str], inverse: bool) -> Tensor:
    length = input.size(dim) if n is None else n
    pairs = _transform_pairs(_as_pairs(_fourier_input(input, length, dim)), 1 if inverse else -1)
    return torch.view_as_complex((pairs * _fourier_scale(norm, length, inverse)).contiguous()).movedim(-1, dim)


def fft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _complex_transform(input, n, dim, norm, False)


def ifft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    return _complex_transform(input, n, dim, norm, True)


def rfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    length = input.size(dim) if n is None else n
    x = _fourier_input(input, length, dim)
    _require_floating("rfft", x.dtype)
    scale = x.new_full([], _fourier_scale(norm, length, False))
    return torch.view_as_complex(_transform_reals(x, scale, length // 2 + 1)).movedim(-1, dim)


def irfft(input: Tensor, n: Optional[int] = None, dim: int = -1, norm: Optional[str] = None) -> Tensor:
    length = 2 * (input.size(dim) - 1) if n is None else n
    if length < 1:
        raise RuntimeError(f"irfft: needs at least one element in its result, got {length}")
    signal = _restore_reals(_as_pairs(_fourier_input(input, length // 2 + 1, dim)), length)
    return (signal * _fourier_scale(norm, length, True)).movedim(-1, dim)


# Each dimension to transform, with its length if one is given.
def _fourier_axes(input: Tensor, s: Optional[List[int]], dim: Optional[List[int]]) -> List[Tuple[int, Optional[int]]]:
    dims = list(range(-input.dim() if s is None else -len(s), 0)) if dim is None else dim
    if s is not None and len(s) != len(dims):
        raise RuntimeError(f"fft: the sizes {s} and the dimensions {dims} must be equally many")
    axes: List[Tuple[int, Optional[int]]] = []
    for i, axis in enumerate(_distinct_axes("fft", dims, input.dim())):
        axes.append((axis, None if s is None or s[i] == -1 else s[i]))
    return axes


def _transform_axes(x: Tensor, axes: List[Tuple[int, Optional[int]]], norm: Optional[str], inverse: bool) -> Tensor:
    for axis, n in axes:
        x = _complex_transform(x, n, axis, norm, inverse)
    return x


def fftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    return _transform_axes(input, _fourier_axes(input, s, dim), norm, False)


def fft2(input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None) -> Tensor:
    return torch.fft.fftn(input, s, dim, norm)


def ifftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    return _transform_axes(input, _fourier_axes(input, s, dim), norm, True)


def ifft2(input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None) -> Tensor:
    return torch.fft.ifftn(input, s, dim, norm)


def rfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    axes = _fourier_axes(input, s, dim)
    return _transform_axes(torch.fft.rfft(input, axes[-1][1], axes[-1][0], norm), axes[:-1], norm, False)


def rfft2(input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None) -> Tensor:
    return torch.fft.rfftn(input, s, dim, norm)


def irfftn(
    input: Tensor, s: Optional[List[int]] = None, dim: Optional[List[int]] = None, norm: Optional[str] = None
) -> Tensor:
    axes = _fourier_axes(input, s, dim)
    return torch.fft.irfft(_transform_axes(input, axes[:-1], norm, True), axes[-1][1], axes[-1][0], norm)


def irfft2(input: Tensor, s: Optional[List[int]] = None, dim: List[int] = [-2, -1], norm: Optional[str] = None) -> Tensor:
    return torch.fft.irfftn(input, s, dim, norm)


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
