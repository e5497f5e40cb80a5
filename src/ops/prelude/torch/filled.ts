# Tensors of one value. Memory is never left unset: `empty` gives zeros, so that runs repeat.


def full(
    size: List[int],
    fill_value: Scalar,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, fill_value, _dtype_or(dtype, _dtype_of_number(fill_value)), device)


def zeros(
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, 0, _dtype_or(dtype, torch.float32), device)


def ones(
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, 1, _dtype_or(dtype, torch.float32), device)


def empty(
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return _in_format(torch.zeros(size, dtype=dtype, device=device), memory_format)


def scalar_tensor(
    s: Scalar,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return torch.full([], s, dtype=_dtype_or(dtype, torch.float32), device=device)


def full_like(
    input: Tensor,
    fill_value: Scalar,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return _in_format(prim.full_like(input, fill_value, _dtype_or(dtype, input.dtype), device), memory_format)


def zeros_like(
    input: Tensor,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return _in_format(prim.full_like(input, 0, _dtype_or(dtype, input.dtype), device), memory_format)


def ones_like(
    input: Tensor,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return _in_format(prim.full_like(input, 1, _dtype_or(dtype, input.dtype), device), memory_format)


def empty_like(
    input: Tensor,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
    memory_format: Optional[int] = None,
) -> Tensor:
    return _in_format(prim.full_like(input, 0, _dtype_or(dtype, input.dtype), device), memory_format)


def _device_or(wanted: Optional[device], otherwise: device) -> device:
    if wanted is None:
        return otherwise
    return wanted


@method
def new_full(
    self: Tensor,
    size: List[int],
    fill_value: Scalar,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, fill_value, _dtype_or(dtype, self.dtype), _device_or(device, self.device))


@method
def new_zeros(
    self: Tensor,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, 0, _dtype_or(dtype, self.dtype), _device_or(device, self.device))


@method
def new_ones(
    self: Tensor,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, 1, _dtype_or(dtype, self.dtype), _device_or(device, self.device))


@method
def new_empty(
    self: Tensor,
    size: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    return prim.full(size, 0, _dtype_or(dtype, self.dtype), _device_or(device, self.device))


def as_tensor(data: Tensor, dtype: Optional[dtype] = None, device: Optional[device] = None) -> Tensor:
    return data.to(device, dtype)


def as_tensor(data: Any, dtype: Optional[dtype] = None, device: Optional[device] = None) -> Tensor:
    return torch.tensor(data, dtype=dtype, device=device)


@method
def new_tensor(
    self: Tensor,
    data: Any,
    *,
    dtype: Optional[dtype] = None,
    device: Optional[device] = None,
    requires_grad: bool = False,
) -> Tensor:
    return torch.tensor(data, dtype=_dtype_or(dtype, self.dtype), device=_device_or(device, self.device))


def _require_single(name: str, value: Operand) -> None:
    if isinstance(value, Tensor) and value.dim() != 0:
        raise RuntimeError(f"{name}: the value must be a number or a 0-d tensor, not of shape {list(value.shape)}")


def fill_(self: Tensor, value: Operand) -> Tensor:
    _require_single("fill_", value)
    return self.copy_(value)


def fill(self: Tensor, value: Operand) -> Tensor:
    return _flat_in(self, torch.empty_like(self)).fill_(value)


def zero_(self: Tensor) -> Tensor:
    return self.copy_(0)
