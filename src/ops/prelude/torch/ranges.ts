# Tensors computed from positions: ranges, grids and windows.


def _require_count(name: str, what: str, count: int) -> None:
    if count < 0:
        raise RuntimeError(f"{name}: {what} cannot be negative, but is {count}")


def _require_progress(start: Scalar, end: Scalar, step: Scalar) -> None:
    if not ((step > 0 and end >= start) or (step < 0 and end <= start)):
        raise RuntimeError(f"arange: steps of {step} do not lead from {start} to {end}")


def _integer_range(start: int, end: int, step: int, place: Optional[device]) -> Tensor:
    _require_progress(start, end, step)
    values = prim.iota(prim.range_length(start, end, step), place)
    if step != 1:
        values = values * step
    return values if start == 0 else values + start


def _real_range(start: float, end: float, step: float, stored: dtype, place: Optional[device]) -> Tensor:
    if stored == torch.int64:
        return _integer_range(int(start), int(end), int(step), place)
    _require_progress(start, end, step)
    count = (end - start) / step
    if not count < 9e18:
        raise RuntimeError(f"arange: there are too many steps of {step} from {start} to {end}")
    positions = prim.iota(math.ceil(count), place)
    if prim.is_float_dtype(stored):
        return _cast(positions.double() * step + start, stored)
    return _cast(positions * int(step) + int(start), stored)


def arange(
    end: Scalar,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return torch.arange(0, end, 1, dtype=dtype, device=device)


def arange(
    start: Scalar,
    end: Scalar,
    step: Scalar = 1,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    if isinstance(start, float) or isinstance(end, float) or isinstance(step, float):
        return _real_range(float(start), float(end), float(step), _dtype_or(dtype, torch.float32), device)
    return _cast_if_given(_integer_range(int(start), int(end), int(step), device), dtype)


# Each half is measured from its own end, so that both ends are exact.
def _evenly_spaced(name: str, start: Scalar, end: Scalar, steps: int, stored: dtype, place: Optional[device]) -> Tensor:
    _require_count(name, "steps", steps)
    if stored.is_complex:
        return torch.complex(_ramp(start.real, end.real, steps, place), _ramp(start.imag, end.imag, steps, place))
    if isinstance(start, complex) or isinstance(end, complex):
        raise RuntimeError(f"{name}: complex ends need a complex dtype, not {stored}")
    if prim.is_float_dtype(stored):
        return _ramp(float(start), float(end), steps, place)
    return _ramp(float(int(start)), float(int(end)), steps, place)


def _dtype_of_ends(start: Scalar, end: Scalar) -> dtype:
    return torch.complex64 if isinstance(start, complex) or isinstance(end, complex) else torch.float32


def _ramp(start: float, end: float, steps: int, place: Optional[device]) -> Tensor:
    positions = prim.iota(steps, place).double()
    step = (end - start) / max(steps - 1, 1)
    return torch.where(positions < max(steps // 2, 1), start + positions * step, end - (steps - 1 - positions) * step)


def linspace(
    start: Scalar,
    end: Scalar,
    steps: int,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, _dtype_of_ends(start, end))
    return _cast(_evenly_spaced("linspace", start, end, steps, stored, device), stored)


def logspace(
    start: Scalar,
    end: Scalar,
    steps: int,
    base: float = 10.0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, _dtype_of_ends(start, end))
    return _cast(base ** _evenly_spaced("logspace", start, end, steps, stored, device), stored)


# Which diagonal each element of a matrix is on: its column less its row.
def _diagonal_numbers(rows: int, columns: int, place: Optional[device]) -> Tensor:
    return prim.iota(columns, place) - prim.iota(rows, place).unsqueeze(1)


def eye(
    n: int,
    m: Optional[int] = None,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    columns = n if m is None else m
    _require_count("eye", "a size", min(n, columns))
    return _cast(_diagonal_numbers(n, columns, device) == 0, _dtype_or(dtype, torch.float32))


def tril_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
) -> Tensor:
    _require_count("tril_indices", "a size", min(row, col))
    return _cast_if_given(torch.nonzero(_diagonal_numbers(row, col, device) <= offset).t().contiguous(), dtype)


def triu_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
) -> Tensor:
    _require_count("triu_indices", "a size", min(row, col))
    return _cast_if_given(torch.nonzero(_diagonal_numbers(row, col, device) >= offset).t().contiguous(), dtype)


# Where each sample of a window lies, from 0 to 1. A lone sample is the middle.
def _window_phases(name: str, length: int, periodic: bool, stored: dtype, place: Optional[device]) -> Tensor:
    _require_count(name, "window_length", length)
    _require_floating(name, stored)
    if length == 1:
        return prim.full([1], 0.5, torch.float64, place)
    return prim.iota(length, place).double() / (length if periodic else length - 1)


def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, torch.float32)
    phases = _window_phases("hann_window", window_length, periodic, stored, device)
    return _cast(0.5 - 0.5 * torch.cos(2 * math.pi * phases), stored)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, torch.float32)
    phases = _window_phases("hamming_window", window_length, periodic, stored, device)
    return _cast(alpha - beta * torch.cos(2 * math.pi * phases), stored)


def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, torch.float32)
    phases = _window_phases("blackman_window", window_length, periodic, stored, device)
    return _cast(0.42 - 0.5 * torch.cos(2 * math.pi * phases) + 0.08 * torch.cos(4 * math.pi * phases), stored)


def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, torch.float32)
    phases = _window_phases("bartlett_window", window_length, periodic, stored, device)
    return _cast(1 - torch.abs(2 * phases - 1), stored)
