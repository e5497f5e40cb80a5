# Quantised tensors, which only archives have: see src/frontend/types/tensor_objects.h.
# They hold `steps`, each integer less its zero point, as float32. So padding is zero, and the ordinary products sum
# them exactly, up to 2 ** 24. Rounding follows PyTorch's fbgemm engine.

_QINT8 = 12
_QUINT8 = 13


def _least_level(kind: int, zero_point: int) -> int:
    if kind != _QINT8 and kind != _QUINT8:
        raise NotImplementedError("quantised tensors must be qint8 or quint8")
    least = -128 if kind == _QINT8 else 0
    if zero_point < least or zero_point > least + 255:
        raise RuntimeError(f"the zero point {zero_point} is out of range for a quantised tensor")
    return least


def _quantized_kind(integers: Tensor) -> int:
    if integers.dtype != torch.int8 and integers.dtype != torch.uint8:
        raise NotImplementedError("quantised tensors must be qint8 or quint8")
    return _QINT8 if integers.dtype == torch.int8 else _QUINT8


def _float32_like(number: float, x: Tensor) -> Tensor:
    return prim.full([], number, torch.float32, x.device)


def _require_float32(name: str, x: Tensor) -> None:
    if x.dtype != torch.float32:
        raise RuntimeError(f"{name}: needs float32, not {x.dtype}")


class _Quantized:
    def __init__(self, steps: Tensor, scale: Tensor, zero_point: int, kind: int):
        self.steps = steps
        self.scale = scale
        self.zero_point = zero_point
        self.kind = kind

    def __setstate__(self, state: Tuple[Tensor, float, int]) -> None:
        integers, scale, zero_point = state
        self.kind = _quantized_kind(integers)
        _least_level(self.kind, zero_point)
        self.steps = integers.float() - zero_point
        self.scale = _float32_like(scale, integers)
        self.zero_point = zero_point

    def values(self) -> Tensor:
        return self.steps * self.scale

    def holding(self, steps: Tensor) -> "_Quantized":
        return _Quantized(steps, self.scale, self.zero_point, self.kind)

    # Of the same dtype, from any floats.
    def requantized(self, values: Tensor, scale: float, zero_point: int) -> "_Quantized":
        return _quantize(values, _float32_like(scale, values), zero_point, self.kind)


def _check_channels(count: int, scales: Tensor, zero_points: Tensor) -> None:
    if scales.shape != [count] or zero_points.shape != [count]:
        raise RuntimeError(f"a quantised tensor needs a scale and a zero point for each of its {count} channels")
    if zero_points.is_floating_point():
        raise NotImplementedError("quantised tensors with floating zero points are not supported")


# A weight with a scale for each channel.
class _QuantizedByChannel:
    def __init__(self, steps: Tensor, scale: Tensor, axis: int, kind: int):
        self.steps = steps
        self.scale = scale
        self.axis = axis
        self.kind = kind

    def __setstate__(self, state: Tuple[Tensor, Tensor, Tensor, int]) -> None:
        integers, scales, zero_points, axis = state
        self.axis = prim.wrap_dim(axis, integers.dim())
        _check_channels(integers.size(axis), scales, zero_points)
        self.kind = _quantized_kind(integers)
        self.steps = integers.float() - _along(zero_points, self.axis, integers.dim())
        self.scale = scales.float()

    def values(self) -> Tensor:
        return self.steps * _along(self.scale, self.axis, self.steps.dim())


def _rounded(steps: Tensor, scale: Tensor, zero_point: int, kind: int) -> _Quantized:
    least = _least_level(kind, zero_point)
    # By way of the integers, so that no zero is negative.
    return _Quantized((steps.round() + zero_point).clamp(least, least + 255) - zero_point, scale, zero_point, kind)


def _quantize(x: Tensor, scale: Tensor, zero_point: int, kind: int) -> _Quantized:
    _require_float32("quantize_per_tensor", x)
    return _rounded(x.detach() * scale.reciprocal(), scale, zero_point, kind)


def _quantize_by_channel(x: Tensor, scales: Tensor, zero_points: Tensor, axis: int, kind: int) -> _QuantizedByChannel:
    _require_float32("quantize_per_channel", x)
    _check_channels(x.size(axis), scales, zero_points)
    least = _least_level(kind, int(zero_points.min()))
    if axis < 0 or int(zero_points.max()) > least + 255:
        raise RuntimeError("quantize_per_channel: the axis or a zero point is out of range")
    scale, zeros = scales.detach().float(), _along(zero_points, axis, x.dim())
    levels = (x.detach() * _along(scale.reciprocal(), axis, x.dim())).round() + zeros
    return _QuantizedByChannel(levels.clamp(least, least + 255) - zeros, scale, axis, kind)


def _refuse_quantized_result() -> None:
    raise NotImplementedError("a quantised tensor cannot be a result; dequantize() it in the model")
