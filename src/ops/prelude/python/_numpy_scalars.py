"""NumPy's scalars: numbers with a class. In the library, isinstance also takes them for Python's.

Where paths meet, a number may have one of several classes. It then gets a class that stands for those, and only what
needs to tell them apart is refused."""

import operator
from builtins import _Number

import _tsi
import torch

_PYTHON, _WIDE, _FLOATS, _INTS, _LATE, _ALL = 1, 2 | 4 | 8, 2 | 16 | 32, 4 | 64 | 128 | 256 | 512, 1024, 2047  # Marks.
_ADVICE = "depends on the data; convert it with float() or int(), or give a dtype"

# The marks of the narrow and the late scalars so far. They often tell the dtype of one that has lost it.
_seen = 0


def _numpy():
    import numpy

    return numpy


def plain(value):
    return _tsi.new_number(None, value) if isinstance(value, generic) else value


def _is_lost(value):
    return isinstance(value, _Late) and "_torch" not in _tsi.own_attributes(value)


def _candidates(lost):
    """The marks of the dtypes that it may have."""
    if isinstance(lost, bool):
        return bool_._scalar_mark
    return (_seen | lost._scalar_mark & _WIDE) & (_FLOATS if isinstance(lost, float) else _INTS)


def _is_doubtful(value):
    return _is_lost(value) and _candidates(value) & (_candidates(value) - 1) != 0


def is_exact(value):
    """Whether Python's arithmetic on it will do, or is the best that can be had."""
    if not isinstance(value, generic):
        return isinstance(value, (int, float))
    if _is_lost(value):
        return value._scalar_mark != _LATE or _candidates(value) & _WIDE != 0 or _is_doubtful(value)
    return value._scalar_mark & ~(_PYTHON | _WIDE) == 0


def may_be_python(value):
    return value._scalar_mark & _PYTHON != 0 if isinstance(value, generic) else isinstance(value, (int, float))


def dtype_of(value):
    """That of an array of this number."""
    if isinstance(value, generic) and hasattr(value, "_torch"):
        return value._torch
    if not _is_lost(value):
        return torch.bool if isinstance(value, bool) else torch.float64 if isinstance(value, float) else torch.int64
    candidates = _candidates(value)
    for known in _TYPES:
        if candidates == known._scalar_mark:
            return known._torch
    raise NotImplementedError("the dtype of this NumPy scalar " + _ADVICE)


def torch_dtype(data):
    """That of torch.tensor(data)."""
    if isinstance(data, (list, tuple)):
        found = torch.bool
        for item in data:
            found = torch.promote_types(found, _tsi.narrow(item, torch_dtype))
        return found
    if isinstance(data, torch.Tensor):
        return data.dtype
    if may_be_python(data) and isinstance(data, float):
        if isinstance(data, generic):
            raise NotImplementedError("whether this is a NumPy scalar " + _ADVICE)
        return torch.float32
    return dtype_of(data)


def _note(mark):
    global _seen
    _seen |= mark


def _class_of(kind):
    for known in _TYPES:
        if kind == known._torch:
            return known
    raise NotImplementedError("this NumPy dtype is not supported")


def of_tensor(tensor, kind):
    if not _tsi.is_known(kind):
        _note(sum([known._scalar_mark * int(kind == known._torch) for known in _TYPES]))
        return _tsi.new_number(_Late, tensor.item(), "_torch", kind)
    known = _class_of(kind)
    if known._scalar_mark & _WIDE == 0:
        _note(known._scalar_mark)
    convert = float if kind.is_floating_point else bool if kind == torch.bool else int
    return _tsi.new_number(known, convert(tensor))


def _check_range(number):
    for known in (int32, int16, int8, uint8):
        limits = torch.iinfo(known._torch)
        if _seen & known._scalar_mark != 0 and not limits.min <= number <= limits.max:
            raise NotImplementedError("this may overflow a NumPy scalar, whose dtype " + _ADVICE)


def of_number(number, *operands):
    """The result of a function of NumPy's that `is_exact` numbers were given to."""
    found = _tsi.class_of(number)
    if found is bool or not any([isinstance(operand, _Late) for operand in operands]):
        return _tsi.new_number(_Wide if found is _Number else {bool: bool_, int: int64, float: float64}[found], number)
    if isinstance(number, int) and any([_is_doubtful(operand) for operand in operands]):
        _check_range(number)
    _note(float64._scalar_mark if isinstance(number, float) else int64._scalar_mark)
    return _tsi.new_number(_Late, number)


def _unsure(number, *operands):
    """The result of an operator whose operands may all be Python's."""
    scalar = of_number(number, *operands)
    return _tsi.new_number(_Anything if _is_lost(scalar) else _Either, scalar)


def _beyond_python(name, x, y):
    """Where Python raises an error or gives a complex number."""
    if name == "divide" or isinstance(x, float) or isinstance(y, float):
        return float(getattr(_numpy(), name)(_numpy().array([float(x)]), float(y))[0])
    if name == "power":
        raise ValueError("Integers to negative integer powers are not allowed.")
    return 0


def _method(name, on_numbers, is_defined=None, on_bools=None):
    def apply(a, b):
        if not isinstance(a, (int, float)) or not isinstance(b, (int, float)):
            is_sequence = isinstance(a, (list, tuple)) or isinstance(b, (list, tuple))
            return getattr(_numpy(), name)(a, b) if is_sequence and name != "multiply" else NotImplemented
        if not is_exact(a) or not is_exact(b):
            if not any([_is_doubtful(one) or isinstance(one, (_Either, _Anything)) for one in (a, b)]):
                return getattr(_numpy(), name)(a, b)
            a, b = _tsi.new_number(_Mixed, a), _tsi.new_number(_Mixed, b)
        x, y, is_unsure = plain(a), plain(b), may_be_python(a) and may_be_python(b)
        if on_bools is not None and _tsi.class_of(x) is bool and _tsi.class_of(y) is bool:
            if is_unsure:
                raise NotImplementedError("whether this is a NumPy bool " + _ADVICE)
            return of_number(on_bools(x, y))
        if is_unsure:
            return _unsure(on_numbers(x, y), a, b)
        return of_number(
            on_numbers(x, y) if is_defined is None or is_defined(x, y) else _beyond_python(name, x, y), a, b
        )

    return lambda self, other: apply(self, other), lambda self, other: apply(other, self)


def _unary_method(name, on_number):
    def apply(self):
        if not is_exact(self):
            return getattr(_numpy(), name)(self)
        if isinstance(self, bool) and name == "invert":
            if may_be_python(self):
                raise NotImplementedError("whether this is a NumPy bool " + _ADVICE)
            return of_number(not self)
        return (_unsure if may_be_python(self) else of_number)(on_number(plain(self)), self)

    return apply


def _has_divisor(x, y):
    return y != 0


def _has_power(x, y):
    return x > 0 if isinstance(x, float) or isinstance(y, float) else y >= 0


def _subtract_bools(x, y):
    raise TypeError("numpy boolean subtract, the `-` operator, is not supported")


def _shortest(value):
    """The float with the fewest digits that rounds to a narrow scalar."""
    number, kind = plain(value), dtype_of(value)
    for digits in range(9):
        short = float(format(number, f".{digits}e"))
        if torch.tensor(short, dtype=kind).item() == number:
            return short
    return number


def _is_of(kind, classes):
    if isinstance(classes, tuple):
        return any([_is_of(kind, item) for item in classes])
    if not hasattr(classes, "_has_instance"):
        return issubclass(kind, classes)
    is_bool = issubclass(kind, bool_)
    return not is_bool and classes._has_instance(0.0 if issubclass(kind, (float, floating)) else 0)


class generic:
    __module__ = "numpy"
    shape, ndim, size = (), 0, 1

    def __new__(cls, value=0):
        if cls in (float64, int64) and isinstance(value, (int, float)):
            return _tsi.new_number(cls, float(value) if cls is float64 else int(value))
        return _numpy()._result(_numpy()._tensor(value, cls), cls._torch)

    __add__, __radd__ = _method("add", operator.add, None, operator.or_)
    __sub__, __rsub__ = _method("subtract", operator.sub, None, _subtract_bools)
    __mul__, __rmul__ = _method("multiply", operator.mul, None, operator.and_)
    __truediv__, __rtruediv__ = _method("divide", operator.truediv, _has_divisor)
    __floordiv__, __rfloordiv__ = _method("floor_divide", operator.floordiv, _has_divisor)
    __mod__, __rmod__ = _method("mod", operator.mod, _has_divisor)
    __pow__, __rpow__ = _method("power", operator.pow, _has_power)
    __and__, __rand__ = _method("bitwise_and", operator.and_)
    __or__, __ror__ = _method("bitwise_or", operator.or_)
    __xor__, __rxor__ = _method("bitwise_xor", operator.xor)
    __lshift__, __rlshift__ = _method("left_shift", lambda x, y: x << y)
    __rshift__, __rrshift__ = _method("right_shift", lambda x, y: x >> y)
    __eq__, __ne__ = _method("equal", operator.eq)[0], _method("not_equal", operator.ne)[0]
    __lt__, __gt__ = _method("less", operator.lt)
    __le__, __ge__ = _method("less_equal", operator.le)
    __neg__, __abs__ = _unary_method("negative", operator.neg), _unary_method("absolute", abs)
    __invert__ = _unary_method("invert", lambda x: ~x)
    item = tolist = plain

    def __pos__(self):
        return self

    def __round__(self, ndigits=None):
        if ndigits is None:
            return round(plain(self))
        return _unsure(round(plain(self), ndigits), self) if may_be_python(self) else self.round(ndigits)

    def __getattr__(self, name):
        if name.startswith("_") or not hasattr(_numpy().ndarray, name):
            raise AttributeError(f"a NumPy scalar has no attribute '{name}'")
        return getattr(_numpy().asarray(self), name)

    def astype(self, dtype):
        return _numpy().dtype(dtype).type(self)

    def __str__(self):
        return str(_shortest(self) if not is_exact(self) and isinstance(self, float) else plain(self))

    def __repr__(self):
        return f"np.{self!s}_" if type(self) is bool_ else f"np.{type(self).__name__}({self!s})"

    def _exact_class(self):
        if may_be_python(self):
            raise NotImplementedError("whether this is a NumPy scalar " + _ADVICE)
        return _class_of(dtype_of(self))

    def _is_instance(self, classes):
        """As code outside the library is told."""
        if not isinstance(self, _Several):
            return _is_of(_tsi.class_of(self), classes)
        answers = [_is_of(kind, classes) for kind in (*_TYPES, bool, int, float)]
        if all(answers) or not any(answers):
            return answers[0]
        answer = _is_of(_class_of(dtype_of(self)), classes)
        if may_be_python(self) and answer != isinstance(plain(self), classes):
            raise NotImplementedError("whether this is a NumPy scalar " + _ADVICE)
        return answer


def _family(name, base):
    return type(name, (base,), {"__module__": "numpy"})


number = _family("number", generic)
integer, floating = _family("integer", number), _family("floating", number)


def _type(name, mark, *bases):
    return type(name, bases, {"__module__": "numpy", "_scalar_mark": mark, "_torch": getattr(torch, name)})


float64, int64, bool_ = _type("float64", 2, floating, float), _type("int64", 4, integer), _type("bool", 8, generic)
float32, float16 = _type("float32", 16, floating), _type("float16", 32, floating)
int32, int16 = _type("int32", 64, integer), _type("int16", 128, integer)
int8, uint8 = _type("int8", 256, integer), _type("uint8", 512, integer)
_TYPES = (float64, int64, bool_, float32, float16, int32, int16, int8, uint8)


class _Several(generic):
    pass


class _Wide(_Several):
    """A float64, an int64 or a bool_, as its value says."""

    _scalar_mark = _WIDE


class _Either(_Several):
    _scalar_mark = _PYTHON | _WIDE


class _Late(_Several):
    """Its dtype is known only when the program runs. That is the attribute `_torch`, which is lost in a variable."""

    _scalar_mark = _LATE


class _Mixed(_Late):
    _scalar_mark = _ALL & ~_PYTHON


class _Anything(_Late):
    _scalar_mark = _ALL


_MARKED = (*_TYPES, _Wide, _Either, _Late, _Mixed, _Anything)
