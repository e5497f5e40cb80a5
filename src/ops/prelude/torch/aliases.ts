# Other names for operators, mostly NumPy's. Those that are also methods need a def.

concat = torch.cat
concatenate = torch.cat
row_stack = torch.vstack
trapz = torch.trapezoid


def absolute(self: Tensor) -> Tensor:
    return torch.abs(self)


def negative(self: Tensor) -> Tensor:
    return torch.neg(self)


def fix(self: Tensor) -> Tensor:
    return torch.trunc(self)


def arccos(self: Tensor) -> Tensor:
    return torch.acos(self)


def arccosh(self: Tensor) -> Tensor:
    return torch.acosh(self)


def arcsin(self: Tensor) -> Tensor:
    return torch.asin(self)


def arcsinh(self: Tensor) -> Tensor:
    return torch.asinh(self)


def arctan(self: Tensor) -> Tensor:
    return torch.atan(self)


def arctanh(self: Tensor) -> Tensor:
    return torch.atanh(self)


def arctan2(self: Tensor, other: Operand) -> Tensor:
    return torch.atan2(self, other)


def multiply(self: Tensor, other: Operand) -> Tensor:
    return torch.mul(self, other)


def greater(self: Tensor, other: Operand) -> Tensor:
    return torch.gt(self, other)


def greater_equal(self: Tensor, other: Operand) -> Tensor:
    return torch.ge(self, other)


def less(self: Tensor, other: Operand) -> Tensor:
    return torch.lt(self, other)


def less_equal(self: Tensor, other: Operand) -> Tensor:
    return torch.le(self, other)


def not_equal(self: Tensor, other: Operand) -> Tensor:
    return torch.ne(self, other)


def subtract(self: Tensor, other: Operand, alpha: Scalar = 1) -> Tensor:
    return torch.sub(self, other, alpha)


def divide(self: Tensor, other: Operand, *, rounding_mode: Optional[str] = None) -> Tensor:
    return torch.div(self, other, rounding_mode=rounding_mode)


def clip(self: Tensor, min: Optional[Operand] = None, max: Optional[Operand] = None) -> Tensor:
    return torch.clamp(self, min, max)


def concatenate(tensors: List[Tensor], *, axis: int) -> Tensor:
    return torch.cat(tensors, axis)


def swapaxes(self: Tensor, axis0: int, axis1: int) -> Tensor:
    return self.transpose(axis0, axis1)


def swapdims(self: Tensor, dim0: int, dim1: int) -> Tensor:
    return self.transpose(dim0, dim1)


def moveaxis(self: Tensor, source: List[int], destination: List[int]) -> Tensor:
    return self.movedim(source, destination)


def argwhere(self: Tensor) -> Tensor:
    return torch.nonzero(self)


@method
def nelement(self: Tensor) -> int:
    return self.numel()


@method
def ndimension(self: Tensor) -> int:
    return self.dim()
