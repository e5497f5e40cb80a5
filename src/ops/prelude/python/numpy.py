"""The part of NumPy that models use. An array wraps a tensor."""

import math

import _numpy_scalars as _scalars
import _tsi
import torch
from _iterators import _View
from _numpy_scalars import (  # noqa: F401
    bool_,
    float16,
    float32,
    float64,
    floating,
    generic,
    int8,
    int16,
    int32,
    int64,
    integer,
    number,
    uint8,
)

pi, e, inf, nan, newaxis = math.pi, math.e, math.inf, math.nan, None
half, single, double, int_, intp, long = float16, float32, float64, int64, int64, int64
_NUMBERS = (bool, int, float)


class _DType:
    def __init__(self, kind):
        self.type, self.name, self._torch = kind, kind.__name__, kind._torch

    def __eq__(self, other):
        return other is not None and self is dtype(other)

    def __ne__(self, other):
        return not self == other

    def __str__(self):
        return self.name


_DTYPES = [_DType(kind) for kind in _scalars._TYPES]


def dtype(kind):
    for builtin, name, known in ((float, "float", float64), (int, "int", int64), (bool, "bool", bool_)):
        if kind is builtin or (isinstance(kind, str) and kind == name):
            kind = known
    for known in _DTYPES:
        if kind is known or kind is known.type or (isinstance(kind, str) and kind == known.name):
            return known
        if isinstance(kind, torch.dtype) and kind == known._torch:
            return known
    raise NotImplementedError("this NumPy dtype is not supported")


def _cast(tensor, kind):
    return tensor if kind is None else tensor.to(dtype(kind)._torch)


def _common_dtype(a, b):
    mixed = a.is_floating_point != b.is_floating_point
    return torch.promote_types(_float_for(a), _float_for(b)) if mixed else torch.promote_types(a, b)


def _number_dtype(numbers):
    found = torch.bool if len(numbers) > 0 else torch.float64
    for item in numbers:
        kind = _scalars.dtype_of(item)
        if kind != found:
            found = _common_dtype(found, kind)
    return found


def _tensor_of_numbers(data, numbers, kind):
    if kind is None:
        return torch.tensor(data, dtype=_number_dtype(numbers))
    is_real = [item for item in numbers if isinstance(item, float)]
    return _cast(torch.tensor(data, dtype=torch.float64 if is_real else torch.int64), kind)


def _tensor(value, kind=None):
    return _tsi.narrow(value, lambda one: _tensor_of(one, kind))


def _tensor_of(value, kind):
    if isinstance(value, ndarray):
        return _cast(value._tensor, kind)
    if isinstance(value, torch.Tensor):
        return _cast(value.detach(), kind)
    if isinstance(value, _NUMBERS):
        return _tensor_of_numbers(value, [value], kind)
    if value is None or isinstance(value, (str, dict, set)):
        raise NotImplementedError("a NumPy array can hold only numbers")
    items = list(value)
    if len(items) == 0 or isinstance(items[0], _NUMBERS):
        return _tensor_of_numbers(items, items, kind)
    return _cast(torch.stack(_promoted(items)), kind)


def _result(tensor, kind=None):
    """`kind` is its dtype, for a caller that may know it before the program runs."""
    return _scalars.of_tensor(tensor, tensor.dtype if kind is None else kind) if tensor.dim() == 0 else ndarray(tensor)


def _result_for(tensor, *operands):
    if [operand for operand in operands if isinstance(operand, torch.Tensor)]:
        return tensor
    if len([operand for operand in operands if isinstance(operand, _NUMBERS)]) < len(operands):
        return _result(tensor)
    return _scalars.of_tensor(tensor, tensor.dtype)


def _float_for(kind):
    """The smallest floating dtype that holds every value of `kind`, or else float64."""
    if kind.is_floating_point:
        return kind
    if kind in (torch.bool, torch.int8, torch.uint8):
        return torch.float16
    return torch.float32 if kind == torch.int16 else torch.float64


def _promoted(values):
    """Tensors of one dtype. A Python number adapts to an array of its own sort."""
    tensors = [_tensor(value) for value in values]
    kinds = [tensors[i].dtype for i, value in enumerate(values) if not _scalars.may_be_python(value)] or [torch.bool]
    common = kinds[0]
    for kind in kinds[1:]:
        common = _common_dtype(common, kind)
    for i, value in enumerate(values):
        if not _scalars.may_be_python(value):
            continue
        if isinstance(value, float) and not common.is_floating_point:
            common = torch.float64
        elif isinstance(value, int) and not isinstance(value, bool) and common == torch.bool:
            common = torch.int64
        if isinstance(value, generic) and _common_dtype(common, tensors[i].dtype) != common:
            raise NotImplementedError("whether this is a NumPy scalar " + _scalars._ADVICE)
    return [tensor.to(common) for tensor in tensors]


def _real(tensor):
    return tensor if tensor.is_floating_point() else tensor.double()


def _unary(on_tensor, on_number=None, defined=None, floats=True):
    def function(x):
        if on_number is not None and _scalars.is_exact(x) and _tsi.class_of(_scalars.plain(x)) is not bool:
            value = _scalars.plain(x)
            if defined is None or defined(value):
                return _scalars.of_number(on_number(value), x)
            return _scalars.of_number(float(on_tensor(_tensor(value, float))), x)
        tensor = _tensor(x)
        tensor = on_tensor(tensor.to(_float_for(tensor.dtype)) if floats else tensor)
        return _result_for(tensor, x)

    return function


def _binary(on_tensors, on_numbers=None, defined=None):
    def function(x, y):
        if on_numbers is not None and _scalars.is_exact(x) and _scalars.is_exact(y):
            a, b = _scalars.plain(x), _scalars.plain(y)
            if defined is None or defined(a, b):
                return _scalars.of_number(on_numbers(a, b), x, y)
        tensor = on_tensors(*_promoted([x, y]))
        return _result_for(tensor, x, y)

    return function


def _are_ints(x, y):
    return _tsi.class_of(x) is int and _tsi.class_of(y) is int


def _positive(x):
    return x > 0


def _rounding(on_tensor, on_float):
    def on_number(x):
        return float(on_float(x)) if isinstance(x, float) else x

    return _unary(lambda t: on_tensor(t) if t.is_floating_point() else t.clone(), on_number, math.isfinite, False)


def _dot(a, b):
    return a * b if a.dim() == 0 or b.dim() == 0 else torch.tensordot(a, b, ([-1], [-2 if b.dim() > 1 else 0]))


sqrt = _unary(torch.sqrt, math.sqrt, lambda x: x >= 0)
exp = _unary(torch.exp, math.exp, lambda x: x < 709)
log = _unary(torch.log, math.log, _positive)
log2 = _unary(torch.log2, math.log2, _positive)
log10 = _unary(torch.log10, math.log10, _positive)
sin, cos, tan = _unary(torch.sin, math.sin), _unary(torch.cos, math.cos), _unary(torch.tan, math.tan)
tanh, arctan = _unary(torch.tanh, math.tanh), _unary(torch.atan, math.atan)
log1p, expm1, exp2 = _unary(torch.log1p), _unary(torch.expm1), _unary(torch.exp2)
sinh, cosh, sinc = _unary(torch.sinh), _unary(torch.cosh), _unary(lambda t: torch.sinc(_real(t)), floats=False)
arcsin, arccos, arctanh = _unary(torch.asin), _unary(torch.acos), _unary(torch.atanh)
deg2rad = radians = _unary(torch.deg2rad, math.radians)
rad2deg = degrees = _unary(torch.rad2deg, math.degrees)
floor, ceil = _rounding(torch.floor, math.floor), _rounding(torch.ceil, math.ceil)
rint, trunc = _unary(torch.round), _rounding(torch.trunc, int)
arcsinh, arccosh = _unary(torch.asinh), _unary(torch.acosh)
nan_to_num, fabs = _unary(torch.nan_to_num, floats=False), _unary(torch.abs)
abs = absolute = _unary(torch.abs, lambda x: -x if x < 0 else x, floats=False)
sign, square = _unary(torch.sign, floats=False), _unary(torch.square, lambda x: x * x, floats=False)
negative, invert = _unary(torch.neg, floats=False), _unary(torch.bitwise_not, floats=False)
isnan, isinf = _unary(torch.isnan, math.isnan), _unary(torch.isinf, math.isinf)
isfinite, logical_not = _unary(torch.isfinite, math.isfinite), _unary(torch.logical_not)

add, subtract, multiply = _binary(torch.add), _binary(torch.sub), _binary(torch.mul)
divide = true_divide = _binary(lambda a, b: _real(a) / _real(b))
floor_divide = _binary(torch.floor_divide)
mod = remainder = _binary(torch.remainder, lambda x, y: _scalars.plain(_scalars.of_number(x) % y))
power = _binary(torch.pow, lambda x, y: _scalars.plain(_scalars.of_number(x) ** y))
maximum = _binary(torch.maximum, lambda x, y: x if x > y else y, _are_ints)
minimum = _binary(torch.minimum, lambda x, y: x if x < y else y, _are_ints)
arctan2 = _binary(lambda a, b: torch.atan2(_real(a), _real(b)), math.atan2)
equal, not_equal, less, less_equal = _binary(torch.eq), _binary(torch.ne), _binary(torch.lt), _binary(torch.le)
greater, greater_equal = _binary(torch.gt), _binary(torch.ge)
logical_and, logical_or = _binary(torch.logical_and), _binary(torch.logical_or)
bitwise_and, bitwise_or = _binary(torch.bitwise_and), _binary(torch.bitwise_or)
bitwise_xor = _binary(torch.bitwise_xor)
left_shift, right_shift = _binary(torch.bitwise_left_shift), _binary(torch.bitwise_right_shift)
gcd, lcm, kron, fmod = _binary(torch.gcd), _binary(torch.lcm), _binary(torch.kron), _binary(torch.fmod)
logical_xor, hypot = _binary(torch.logical_xor), _binary(lambda a, b: torch.hypot(_real(a), _real(b)))
isin, cross = _binary(torch.isin), _binary(lambda a, b: torch.linalg.cross(*torch.broadcast_tensors(a, b)))
matmul, dot = _binary(torch.matmul), _binary(_dot)
outer = _binary(lambda a, b: torch.outer(a.flatten(), b.flatten()))


def round(a, decimals=0):
    tensor = _tensor(a)
    if decimals < 0 and not tensor.is_floating_point():
        raise NotImplementedError("numpy.round of integers to negative decimals is not supported")
    return _result(torch.round(tensor, decimals=decimals) if tensor.is_floating_point() else tensor.clone())


around = round


def isclose(a, b, rtol=1e-5, atol=1e-8):
    return _result(torch.isclose(*[_real(tensor) for tensor in _promoted([a, b])], rtol, atol))


def allclose(a, b, rtol=1e-5, atol=1e-8):
    return bool(all(isclose(a, b, rtol, atol)))


def array_equal(a1, a2):
    return torch.equal(*_promoted([asarray(a1), asarray(a2)]))


def clip(a, a_min=None, a_max=None):
    a = a if a_min is None else maximum(a, a_min)
    return a if a_max is None else minimum(a, a_max)


def where(condition, *choices):
    if not choices:
        return nonzero(condition)
    return ndarray(torch.where(_tensor(condition, bool), *_promoted(choices)))


def nonzero(a):
    return tuple([ndarray(column) for column in _tensor(a).nonzero().unbind(1)])


def argwhere(a):
    return ndarray(_tensor(a).nonzero())


def flatnonzero(a):
    return nonzero(ravel(a))[0]


# Making arrays


def _sizes(shape):
    return [shape] if isinstance(shape, int) else list(shape)


def asarray(a, dtype=None):
    return ndarray(_tensor(a, dtype))


def array(object, dtype=None, *, copy=True, ndmin=0):
    tensor = _tensor(object, dtype)
    tensor = tensor[(None,) * (ndmin - tensor.dim())] if ndmin > 0 else tensor
    return ndarray(tensor.clone() if copy else tensor)


def ascontiguousarray(a, dtype=None):
    return ndarray(torch.atleast_1d(_tensor(a, dtype)).contiguous())


def full(shape, fill_value, dtype=None):
    return array(_tensor(fill_value, dtype).expand(_sizes(shape)))


def zeros(shape, dtype=None):
    return full(shape, 0.0, dtype)


def ones(shape, dtype=None):
    return full(shape, 1.0, dtype)


def full_like(a, fill_value, dtype=None):
    like = _tensor(a, dtype)
    return full(like.shape, fill_value, like.dtype)


def zeros_like(a, dtype=None):
    return full_like(a, 0, dtype)


def ones_like(a, dtype=None):
    return full_like(a, 1, dtype)


def eye(N, M=None, k=0, dtype=float):
    return asarray(torch.arange(N).unsqueeze(1) + k == torch.arange(N if M is None else M), dtype)


def identity(n, dtype=float):
    return eye(n, dtype=dtype)


empty, empty_like, copy = zeros, zeros_like, array


def arange(start, stop=None, step=1, dtype=None):
    if stop is None:
        start, stop = 0, start
    count = math.ceil((stop - start) / step)
    first_two = _tensor([start, start + step, stop], dtype)
    steps = torch.arange(count if count > 0 else 0).to(first_two.dtype)
    return ndarray(first_two[0] + steps * (first_two[1] - first_two[0]))


def linspace(start, stop, num=50, endpoint=True, *, dtype=None):
    if not isinstance(start, _NUMBERS) or not isinstance(stop, _NUMBERS):
        raise NotImplementedError("numpy.linspace takes only numbers as its ends")
    gaps = num - 1 if endpoint and num > 1 else num
    points = torch.arange(num, dtype=torch.float64) * ((stop - start) / (gaps or 1)) + start
    if endpoint and num > 1:
        points[-1] = stop
    return asarray(points if _cast(points, dtype).is_floating_point() else points.floor(), dtype)


def logspace(start, stop, num=50, endpoint=True, base=10.0, dtype=None):
    return asarray(power(base, linspace(start, stop, num, endpoint)), dtype)


def hanning(M):
    return ndarray(torch.hann_window(M, False, dtype=torch.float64))


def hamming(M):
    return ndarray(torch.hamming_window(M, False, dtype=torch.float64))


def meshgrid(*xi, indexing="xy"):
    grids = torch.meshgrid([torch.arange(_tensor(x).numel()) for x in xi], indexing=indexing)
    return tuple([ndarray(_tensor(x).flatten()[grids[i]]) for i, x in enumerate(xi)])


class _Grid:
    def __init__(self, is_sparse):
        self._is_sparse = is_sparse

    def __getitem__(self, key):
        spans = key if isinstance(key, tuple) else (key,)
        axes = _promoted([arange(span.start or 0, span.stop, span.step or 1) for span in spans])
        if not isinstance(key, tuple):
            return ndarray(axes[0])
        if not self._is_sparse:
            return stack(meshgrid(*axes, indexing="ij"))
        return tuple([reshape(axis, [-1 if i == j else 1 for j in range(len(axes))]) for i, axis in enumerate(axes)])


mgrid, ogrid = _Grid(False), _Grid(True)


def indices(dimensions, dtype=int):
    return asarray(mgrid[tuple([slice(size) for size in dimensions])], dtype)


def tri(N, M=None, k=0, dtype=float):
    return tril(ones((N, N if M is None else M), dtype), k)


def triu_indices(n, k=0, m=None):
    return nonzero(~tri(n, m, k - 1, bool))


def tril_indices(n, k=0, m=None):
    return nonzero(tri(n, m, k, bool))


def fill_diagonal(a, val):
    diagonal = a._tensor.diagonal() if a.ndim == 2 else None
    if diagonal is None or ndim(val) > 0:
        raise NotImplementedError("numpy.fill_diagonal takes only a matrix and a number")
    diagonal.fill_(val)


# Shapes


def shape(a):
    return tuple(_tensor(a).shape)


def ndim(a):
    return _tensor(a).dim()


def size(a, axis=None):
    return _tensor(a).numel() if axis is None else _tensor(a).size(axis)


def atleast_1d(a):
    return ndarray(torch.atleast_1d(_tensor(a)))


def atleast_2d(a):
    return ndarray(torch.atleast_2d(_tensor(a)))


def reshape(a, shape):
    return ndarray(_tensor(a).reshape(_sizes(shape)))


def ravel(a):
    return reshape(a, -1)


def transpose(a, axes=None):
    tensor = _tensor(a)
    return ndarray(tensor.permute(list(range(tensor.dim() - 1, -1, -1) if axes is None else axes)))


def swapaxes(a, axis1, axis2):
    return ndarray(_tensor(a).transpose(axis1, axis2))


def moveaxis(a, source, destination):
    return ndarray(_tensor(a).movedim(source, destination))


def expand_dims(a, axis):
    tensor, axes = _tensor(a), _sizes(axis)
    for place in sorted([place % (tensor.dim() + len(axes)) for place in axes]):
        tensor = tensor.unsqueeze(place)
    return ndarray(tensor)


def squeeze(a, axis=None):
    return ndarray(_tensor(a).squeeze() if axis is None else _tensor(a).squeeze(axis))


def broadcast_to(array, shape):
    return ndarray(_tensor(array).expand(_sizes(shape)))


def _along(a, axis):
    return (_tensor(a).flatten(), 0) if axis is None else (_tensor(a), axis)


def concatenate(arrays, axis=0):
    return ndarray(torch.cat(_promoted([_along(a, axis)[0] for a in arrays]), axis or 0))


def _joining(join):
    return lambda tup: ndarray(join(_promoted([_tensor(a) for a in tup])))


vstack, hstack = _joining(torch.vstack), _joining(torch.hstack)
dstack, column_stack = _joining(torch.dstack), _joining(torch.column_stack)


def stack(arrays, axis=0):
    return ndarray(torch.stack(_promoted([_tensor(a) for a in arrays]), axis))


def append(arr, values, axis=None):
    return concatenate([arr, values], axis)


def array_split(ary, indices_or_sections, axis=0):
    cuts = indices_or_sections if isinstance(indices_or_sections, int) else [int(i) for i in indices_or_sections]
    return [ndarray(part) for part in _tensor(ary).tensor_split(cuts, axis)]


def split(ary, indices_or_sections, axis=0):
    if isinstance(indices_or_sections, int) and size(ary, axis) % indices_or_sections != 0:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def take(a, indices, axis=None):
    tensor, axis = _along(a, axis)
    return _result(tensor[(slice(None),) * (axis % tensor.dim()) + (_tensor(indices, int),)])


def delete(arr, obj, axis=None):
    tensor, axis = _along(arr, axis)
    is_kept = ones(tensor.size(axis), bool)
    is_kept[list(obj) if isinstance(obj, tuple) else obj] = False
    return take(tensor, flatnonzero(is_kept), axis)


def _padded_positions(length, before, after, mode):
    positions = torch.arange(-before, length + after)
    if mode in ("constant", "edge") or length == 1:
        return positions.clamp(0, length - 1)
    if mode == "wrap":
        return positions % length
    if mode not in ("reflect", "symmetric"):
        raise NotImplementedError(f"numpy.pad has no mode '{mode}' here")
    period = 2 * length if mode == "symmetric" else 2 * length - 2
    return torch.minimum(positions % period, period - int(mode == "symmetric") - positions % period)


def pad(array, pad_width, mode="constant", constant_values=0):
    tensor = _tensor(array)
    widths = _tensor(pad_width).expand(tensor.dim(), 2)
    fills = _tensor(constant_values).expand(tensor.dim(), 2)
    for axis in range(tensor.dim()):
        length, before, after = tensor.size(axis), int(widths[axis, 0]), int(widths[axis, 1])
        tensor = tensor.index_select(axis, _padded_positions(length, before, after, mode))
        if mode == "constant":
            tensor.narrow(axis, 0, before).fill_(fills[axis, 0])
            tensor.narrow(axis, before + length, after).fill_(fills[axis, 1])
    return ndarray(tensor)


def tile(A, reps):
    return ndarray(torch.tile(_tensor(A), _sizes(reps)))


def repeat(a, repeats, axis=None):
    tensor, axis = _along(a, axis)
    return ndarray(torch.repeat_interleave(tensor, repeats if isinstance(repeats, int) else _tensor(repeats), axis))


def flip(m, axis=None):
    tensor = _tensor(m)
    return ndarray(tensor.flip(_sizes(range(tensor.dim()) if axis is None else axis)))


def flipud(m):
    return flip(m, 0)


def fliplr(m):
    return flip(m, 1)


def rot90(m, k=1, axes=(0, 1)):
    return ndarray(torch.rot90(_tensor(m), k, list(axes)))


def roll(a, shift, axis=None):
    return ndarray(torch.roll(_tensor(a), _sizes(shift), [] if axis is None else _sizes(axis)))


def triu(m, k=0):
    return ndarray(_tensor(m).triu(k))


def tril(m, k=0):
    return ndarray(_tensor(m).tril(k))


def diag(v, k=0):
    return ndarray(torch.diag(_tensor(v), k))


def diff(a, n=1, axis=-1):
    return ndarray(torch.diff(_tensor(a), n, axis))


def sort(a, axis=-1):
    tensor, axis = _along(a, axis)
    return ndarray(tensor.sort(axis).values)


def argsort(a, axis=-1, kind=None):
    tensor, axis = _along(a, axis)
    return ndarray(torch.sort(tensor, dim=axis, stable=True).indices)


def unique(ar, return_index=False, return_inverse=False, return_counts=False):
    values, inverse, counts = torch.unique(_tensor(ar), return_inverse=True, return_counts=True)
    parts = [values]
    if return_index:
        parts.append(torch.sort(inverse.flatten(), stable=True).indices[counts.cumsum(0) - counts])
    parts += [part for part, is_wanted in ((inverse, return_inverse), (counts, return_counts)) if is_wanted]
    return tuple([ndarray(part) for part in parts]) if len(parts) > 1 else ndarray(values)


def searchsorted(a, v, side="left"):
    return _result(torch.searchsorted(*_promoted([asarray(a), v]), right=side == "right"))


def bincount(x, weights=None, minlength=0):
    return ndarray(torch.bincount(_tensor(x), None if weights is None else _tensor(weights, float), minlength))


def trace(a):
    return _result(_tensor(a).diagonal().sum(-1))


def tensordot(a, b, axes=2):
    dims = axes if isinstance(axes, int) else (_sizes(axes[0]), _sizes(axes[1]))
    return ndarray(torch.tensordot(*_promoted([a, b]), dims))


def einsum(subscripts, *operands):
    return _result(torch.einsum(subscripts, _promoted(operands)))


# Reductions


def _reduced(function, tensor, axis, keepdims, kind=None):
    """`function` reduces the last dimension, into which the chosen ones are gathered."""
    axes = [place % tensor.dim() for place in _sizes(range(tensor.dim()) if axis is None else axis)]
    kept = [place for place in range(tensor.dim()) if place not in axes]
    values = function(tensor.permute(kept + axes).unsqueeze(-1).flatten(len(kept)))
    if keepdims:
        values = values.reshape([1 if place in axes else size for place, size in enumerate(tensor.shape)])
    if axis is None and not keepdims:
        return _scalars.of_tensor(values, values.dtype if kind is None else kind)
    return _result(values, kind)


def _is_numbers(a, axis):
    """Whether plain arithmetic will do, which keeps a size that is known at compile time known."""
    is_sequence = axis is None and isinstance(a, (list, tuple)) and not _tsi.holds_scalar(a)
    return is_sequence and len(a) > 0 and isinstance(a[0], _NUMBERS)


def sum(a, axis=None, dtype=None, *, keepdims=False):
    if dtype is None and not keepdims and _is_numbers(a, axis):
        total = 0
        for item in a:
            total += item
        return _scalars.of_number(total)
    return _reduced(lambda t: _cast(t.sum(-1), dtype), _tensor(a, dtype), axis, keepdims)


def prod(a, axis=None, dtype=None, *, keepdims=False):
    if dtype is None and not keepdims and _is_numbers(a, axis):
        return _scalars.of_number(math.prod(list(a)))
    return _reduced(lambda t: _cast(t.prod(-1), dtype), _tensor(a, dtype), axis, keepdims)


def _reduction(function, kind=None):
    return lambda a, axis=None, *, keepdims=False: _reduced(function, _tensor(a), axis, keepdims, kind)


mean = _reduction(lambda t: _real(t).mean(-1))
max = amax = _reduction(lambda t: t.amax(-1))
min = amin = _reduction(lambda t: t.amin(-1))
argmax = _reduction(lambda t: (t + 0).argmax(-1), torch.int64)
argmin = _reduction(lambda t: (t + 0).argmin(-1), torch.int64)
all = _reduction(lambda t: t.bool().all(-1), torch.bool)
any = _reduction(lambda t: t.bool().any(-1), torch.bool)
count_nonzero = _reduction(lambda t: (t != 0).sum(-1), torch.int64)
median = _reduction(lambda t: _real(t).quantile(0.5, -1))


def quantile(a, q, axis=None):
    tensor, axis = _along(a, axis)
    return _result(_real(tensor).quantile(_tensor(q).to(_real(tensor).dtype), axis))


def percentile(a, q, axis=None):
    return quantile(a, divide(q, 100), axis)


def var(a, axis=None, *, ddof=0, keepdims=False):
    return _reduced(lambda t: _real(t).var(-1, correction=ddof), _tensor(a), axis, keepdims)


def std(a, axis=None, *, ddof=0, keepdims=False):
    return sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


def cumsum(a, axis=None, dtype=None):
    tensor, axis = _along(_tensor(a, dtype), axis)
    return asarray(tensor.cumsum(axis), dtype)


def cumprod(a, axis=None):
    tensor, axis = _along(a, axis)
    return ndarray(tensor.cumprod(axis))


def isscalar(element):
    return isinstance(element, (bool, int, float, str))


def finfo(kind):
    return torch.finfo(dtype(kind)._torch)


def iinfo(kind):
    return torch.iinfo(dtype(kind)._torch)


# Arrays


def _is_basic(part):
    return part is None or part is Ellipsis or isinstance(part, (slice, int))


def _index(key):
    parts = key if isinstance(key, tuple) else (key,)
    parts = [part if _is_basic(part) else _tensor(part) for part in parts]
    # NumPy counts an integer among the index arrays when it places their dimension, and PyTorch does not.
    places = [i for i, part in enumerate(parts) if isinstance(part, (int, torch.Tensor))]
    integers = [i for i in places if isinstance(parts[i], int)]
    if 0 < len(integers) < len(places) and places[-1] - places[0] >= len(places):
        raise NotImplementedError("a NumPy index with a slice between an integer and an array is not supported")
    return tuple(parts)


def _backwards(part):
    return isinstance(part, slice) and part.step is not None and part.step < 0


def _sliced_backwards(tensor, parts):
    """A copy, where NumPy gives a view."""
    indexed = [part for part in parts if part is not None]
    for i, part in enumerate(indexed):
        if isinstance(part, torch.Tensor):
            raise NotImplementedError("a NumPy index with both an array and a negative step is not supported")
        if _backwards(part):
            from_end = [earlier for earlier in indexed[:i] if earlier is Ellipsis]
            axis = i - len(indexed) if from_end else i
            chosen = list(range(tensor.size(axis)))[part]
            tensor = tensor.index_select(axis, torch.tensor(chosen, dtype=torch.int64))
    return tensor[tuple([slice(None) if _backwards(part) else part for part in parts])]


def _operator(function):
    def reflected(self, other):
        return function(other, self)

    def in_place(self, other):
        self._tensor.copy_(_tensor(function(self, other)))
        return self

    return function, reflected, in_place


class _Rows(_View):
    def __init__(self, array):
        self._array, self._length = array, len(array)
        self._parts = (range(self._length),)

    def _item(self, position):
        return self._array[position]


class ndarray:
    _wraps_tensor = True  # So an operator that is given the array takes `_tensor`.

    def __init__(self, tensor):
        if not isinstance(tensor, torch.Tensor):
            raise NotImplementedError("make a NumPy array with numpy.empty, not numpy.ndarray")
        self._tensor = tensor

    __add__, __radd__, __iadd__ = _operator(add)
    __sub__, __rsub__, __isub__ = _operator(subtract)
    __mul__, __rmul__, __imul__ = _operator(multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operator(divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operator(floor_divide)
    __mod__, __rmod__, __imod__ = _operator(mod)
    __pow__, __rpow__, __ipow__ = _operator(power)
    __and__, __rand__, __iand__ = _operator(bitwise_and)
    __or__, __ror__, __ior__ = _operator(bitwise_or)
    __matmul__, __rmatmul__, __imatmul__ = _operator(matmul)
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = equal, not_equal, less, less_equal, greater, greater_equal
    __neg__, __abs__, __invert__ = negative, absolute, invert
    sum, prod, mean, var, std, max, min, all, any = sum, prod, mean, var, std, max, min, all, any
    argmax, argmin, argsort, cumsum, cumprod, nonzero = argmax, argmin, argsort, cumsum, cumprod, nonzero
    ravel, squeeze, swapaxes, repeat, round, dot, copy = ravel, squeeze, swapaxes, repeat, round, dot, copy
    astype, take, trace = array, take, trace
    shape = property(shape)
    T = property(transpose)

    @property
    def dtype(self):
        return dtype(self._tensor.dtype)

    @property
    def ndim(self):
        return self._tensor.dim()

    @property
    def size(self):
        return self._tensor.numel()

    def reshape(self, *shape):
        return reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes):
        return transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self):
        return array(ravel(self))

    def clip(self, min=None, max=None):
        return clip(self, min, max)

    def fill(self, value):
        self[...] = value

    def item(self):
        return self._tensor.item()

    def tolist(self):
        return self._tensor.tolist()

    def __bool__(self):
        return bool(self._tensor)

    def __int__(self):
        return int(self._tensor)

    def __float__(self):
        return float(self._tensor)

    def __len__(self):
        return self._tensor.size(0)

    def __iter__(self):
        return iter(_Rows(self))

    def __contains__(self, value):
        return bool(any(self == value))

    def __getitem__(self, key):
        parts = _index(key)
        if [part for part in parts if _backwards(part)]:
            return _result(_sliced_backwards(self._tensor, parts))
        if len(parts) == 1 and isinstance(parts[0], int) and _tsi.is_known(self.ndim):
            part = self._tensor[parts]
            return ndarray(part) if self.ndim > 1 else _scalars.of_tensor(part, self._tensor.dtype)
        return _result(self._tensor[parts], self._tensor.dtype)

    def __setitem__(self, key, value):
        self._tensor[_index(key)] = _tensor(value).to(self._tensor.dtype).clone()
