# Empty tensors with a layout of the caller's choice. Like `empty`, they hold zeros.


def empty_strided(
    size: List[int],
    stride: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    span = 0 if 0 in size else 1 + sum([(length - 1) * step for length, step in zip(size, stride)])
    result = torch.empty([span], dtype=dtype, layout=layout, device=device).as_strided(size, stride)
    return result.requires_grad_() if requires_grad else result


def empty_permuted(
    size: List[int],
    physical_layout: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    if sorted(physical_layout) != list(range(len(size))):
        raise RuntimeError(f"empty_permuted: {physical_layout} is no order of {len(size)} dimensions")
    stored = torch.empty([size[dim] for dim in physical_layout], dtype=dtype, layout=layout, device=device)
    result = stored.permute([physical_layout.index(dim) for dim in range(len(size))])
    return result.requires_grad_() if requires_grad else result


@method
def new_empty_strided(
    self: Tensor,
    size: List[int],
    stride: List[int],
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored, place = _dtype_or(dtype, self.dtype), _device_or(device, self.device)
    return torch.empty_strided(size, stride, dtype=stored, layout=layout, device=place, requires_grad=requires_grad)
