# Conversions between dtypes, devices and memory formats, and questions about them.


def _contiguous_copy(x: Tensor) -> Tensor:
    return x.clone() if x.is_contiguous() else x.contiguous()


# Gives a fresh, contiguous result the strides that a clone of `model` would have.
def _laid_out_like(result: Tensor, model: Tensor) -> Tensor:
    if model.is_contiguous():
        return result
    return prim.full_like(model, 0, result.dtype, None).copy_(result)


# Formats have PyTorch's numbers: 0 contiguous, 1 preserve, 2 channels last, 3 channels last in 3-d.
def _channels_moved_last(x: Tensor, memory_format: int) -> Tensor:
    if memory_format != 2 and memory_format != 3:
        raise RuntimeError(f"{memory_format} is not a memory format")
    if x.dim() != memory_format + 2:
        raise RuntimeError(f"this channels-last format needs {memory_format + 2} dimensions, not {x.dim()}")
    return x.movedim(1, -1)


def _in_format(x: Tensor, memory_format: Optional[int]) -> Tensor:
    if memory_format is None:
        return x
    if memory_format == 1:
        return x
    if memory_format == 0:
        return x.contiguous()
    return _channels_moved_last(x, memory_format).contiguous().movedim(-1, 1)


@method
def contiguous(self: Tensor, *, memory_format: int) -> Tensor:
    return _in_format(self, memory_format)


@method
def is_contiguous(self: Tensor, *, memory_format: int) -> bool:
    if memory_format < 2:
        return self.is_contiguous()
    return self.dim() == memory_format + 2 and _channels_moved_last(self, memory_format).is_contiguous()


def clone(self: Tensor, *, memory_format: Optional[int]) -> Tensor:
    return _in_format(self.clone(), memory_format)


@method
def to(
    self: Tensor, dtype: dtype, non_blocking: bool = False, copy: bool = False, memory_format: Optional[int] = None
) -> Tensor:
    return _in_format(prim.to(self, dtype, None, copy), memory_format)


@method
def to(
    self: Tensor,
    device: Optional[device] = None,
    dtype: Optional[dtype] = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: Optional[int] = None,
    *,
    layout: Optional[int] = None,
    pin_memory: Optional[bool] = None,
) -> Tensor:
    return _in_format(prim.to(self, _dtype_or(dtype, self.dtype), device, copy), memory_format)


@method
def to(
    self: Tensor, other: Tensor, non_blocking: bool = False, copy: bool = False, memory_format: Optional[int] = None
) -> Tensor:
    return _in_format(prim.to(self, other.dtype, other.device, copy), memory_format)


@method
def type(self: Tensor, dtype: dtype, non_blocking: bool = False) -> Tensor:
    return _cast(self, dtype)


@method
def type_as(self: Tensor, other: Tensor) -> Tensor:
    return self.to(other)


@method
def cpu(self: Tensor) -> Tensor:
    return prim.to(self, self.dtype, torch.device("cpu"), False)


@method
def cuda(self: Tensor, device: Optional[device] = None, non_blocking: bool = False) -> Tensor:
    if device is not None:
        return self.to(device)
    return self if self.is_cuda else self.to(torch.device("cuda"))


@method
def cuda(self: Tensor, device: int, non_blocking: bool = False) -> Tensor:
    return self.to(torch.device(f"cuda:{device}"))


@method
def bool(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.bool, memory_format=memory_format)


@method
def byte(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.uint8, memory_format=memory_format)


@method
def char(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.int8, memory_format=memory_format)


@method
def short(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.int16, memory_format=memory_format)


@method
def int(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.int32, memory_format=memory_format)


@method
def long(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.int64, memory_format=memory_format)


@method
def half(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.float16, memory_format=memory_format)


@method
def bfloat16(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.bfloat16, memory_format=memory_format)


@method
def float(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.float32, memory_format=memory_format)


@method
def double(self: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.to(torch.float64, memory_format=memory_format)


@getter
def data(self: Tensor) -> Tensor:
    return self.detach()


@getter
def is_cuda(self: Tensor) -> bool:
    return self.device.type == "cuda"


@getter
def is_cpu(self: Tensor) -> bool:
    return self.device.type == "cpu"


@getter
def itemsize(self: Tensor) -> int:
    return self.element_size()


@getter
def nbytes(self: Tensor) -> int:
    return self.numel() * self.element_size()


@method
def get_device(self: Tensor) -> int:
    index = self.device.index
    if index is None:
        return 0 if self.is_cuda else -1
    return index


def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


def is_signed(self: Tensor) -> bool:
    return self.dtype != torch.bool and not _is_unsigned(self.dtype)


def is_nonzero(self: Tensor) -> bool:
    return bool(self)


def is_same_size(self: Tensor, other: Tensor) -> bool:
    return self.size() == other.size()
