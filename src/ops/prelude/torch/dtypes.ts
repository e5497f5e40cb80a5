# Dtypes: their limits, and the casts that composite operators share.


class _finfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    tiny: float
    smallest_normal: float
    resolution: float


class _iinfo(NamedTuple):
    bits: int
    max: int
    min: int


def _float_format(bits: int, eps: float, largest: float, tiny: float, resolution: float) -> _finfo:
    return _finfo(bits, eps, largest, -largest, tiny, tiny, resolution)


def finfo(type: dtype = torch.float32) -> _finfo:
    type = _part_dtype(type)
    if type == torch.float32:
        return _float_format(32, 1.1920928955078125e-07, 3.4028234663852886e38, 1.1754943508222875e-38, 1e-06)
    if type == torch.float64:
        return _float_format(64, 2.220446049250313e-16, 1.7976931348623157e308, 2.2250738585072014e-308, 1e-15)
    if type == torch.float16:
        return _float_format(16, 0.0009765625, 65504.0, 6.103515625e-05, 0.001)
    if type == torch.bfloat16:
        return _float_format(16, 0.0078125, 3.3895313892515355e38, 1.1754943508222875e-38, 0.01)
    if type == torch.float8_e5m2:
        return _float_format(8, 0.25, 57344.0, 6.103515625e-05, 1.0)
    if type == torch.float8_e4m3fn:
        return _float_format(8, 0.125, 448.0, 0.015625, 1.0)
    raise TypeError(f"finfo: {type} is not a floating-point dtype; use torch.iinfo for integers")


def iinfo(type: dtype) -> _iinfo:
    if type == torch.int64:
        return _iinfo(64, 9223372036854775807, -9223372036854775807 - 1)
    if type == torch.int32:
        return _iinfo(32, 2147483647, -2147483648)
    if type == torch.int16:
        return _iinfo(16, 32767, -32768)
    if type == torch.int8:
        return _iinfo(8, 127, -128)
    if type == torch.uint8:
        return _iinfo(8, 255, 0)
    if type == torch.uint16:
        return _iinfo(16, 65535, 0)
    if type == torch.uint32:
        return _iinfo(32, 4294967295, 0)
    if type == torch.uint64:
        raise TypeError("iinfo: the largest torch.uint64 is too large for an int")
    raise TypeError(f"iinfo: {type} is not an integer dtype")


def get_default_dtype() -> dtype:
    return torch.float32


def _is_unsigned(type: dtype) -> bool:
    return type == torch.uint8 or type == torch.uint16 or type == torch.uint32 or type == torch.uint64


def _dtype_or(wanted: Optional[dtype], otherwise: dtype) -> dtype:
    if wanted is None:
        return otherwise
    return wanted


def _dtype_of_number(value: Scalar) -> dtype:
    if isinstance(value, complex):
        return torch.complex64
    if isinstance(value, bool):
        return torch.bool
    if isinstance(value, float):
        return torch.float32
    return torch.int64


# What a function of real numbers gives for this input: integers and bools become float32.
def _real_dtype(x: Tensor) -> dtype:
    return torch.result_type(x, 1.0)


# Halves are computed in float32 and rounded once, at the end.
def _working_dtype(stored: dtype) -> dtype:
    if stored == torch.float16 or stored == torch.bfloat16:
        return torch.float32
    return stored


def _cast(x: Tensor, wanted: dtype) -> Tensor:
    return prim.to(x, wanted, None, False)


def _cast_if_given(x: Tensor, wanted: Optional[dtype]) -> Tensor:
    if wanted is None:
        return x
    return _cast(x, wanted)


# For a function of real numbers alone. double() would drop an imaginary part.
def _real_double(x: Tensor) -> Tensor:
    if x.is_complex():
        raise RuntimeError("this function is not defined for complex tensors")
    return x.double()


# To float64, or complex128.
def _doubled(x: Tensor) -> Tensor:
    return _cast(x, torch.promote_types(x.dtype, torch.float64))


# To float32, unless it is float64.
def _widened(x: Tensor) -> Tensor:
    return _cast(x, torch.promote_types(x.dtype, torch.float32))


# A number becomes a 0-d tensor, or an error if it is out of range.
def _operand_tensor(value: Operand, wanted: dtype, place: Optional[device]) -> Tensor:
    if isinstance(value, Tensor):
        return _cast(value, wanted)
    return prim.full([], value, wanted, place)


def _require_floating(name: str, actual: dtype) -> None:
    if not prim.is_float_dtype(actual):
        raise RuntimeError(f"{name}: needs a floating-point dtype, not {actual}")


def _is_inexact(kind: dtype) -> bool:
    return prim.is_float_dtype(kind) or kind.is_complex


def _require_inexact(name: str, actual: dtype) -> None:
    if not _is_inexact(actual):
        raise RuntimeError(f"{name}: needs a floating-point or complex dtype, not {actual}")


def _refuse_complex(name: str, actual: dtype) -> None:
    if actual.is_complex:
        raise RuntimeError(f"{name}: is not defined for complex tensors")


def _require_same_dtype(name: str, first: Tensor, second: Tensor) -> None:
    if first.dtype != second.dtype:
        raise RuntimeError(f"{name}: the tensors must have one dtype, but are {first.dtype} and {second.dtype}")


def _require_mask(name: str, mask: Tensor) -> None:
    if mask.dtype != torch.bool:
        raise RuntimeError(f"{name}: the mask must be torch.bool, not {mask.dtype}")


def _require_indices(name: str, index: Tensor) -> None:
    if index.dtype != torch.int64 and index.dtype != torch.int32:
        raise RuntimeError(f"{name}: indices must be torch.int64 or torch.int32, not {index.dtype}")


def _refuse_bool(name: str, actual: dtype) -> None:
    if actual == torch.bool:
        raise RuntimeError(f"{name} is not defined for torch.bool; convert to a number first")


@getter
def is_floating_point(self: dtype) -> bool:
    return prim.is_float_dtype(self)
