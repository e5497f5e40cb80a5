"""From the library's values to Python's objects. Arrays share their memory."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsi import _library as c
from tsi._handles import Error, Handle


def _widen_bfloat16(bits: NDArray[Any]) -> NDArray[Any]:
    widened = bits.astype(np.uint32)  # It is the upper half of a float32.
    widened <<= 16
    return widened.view(np.float32)


def _widen_e5m2(bits: NDArray[Any]) -> NDArray[Any]:
    widened = bits.astype(np.uint16)  # It is the upper half of a float16.
    widened <<= 8
    return widened.view(np.float16).astype(np.float32)


def _widen_e4m3(bits: NDArray[Any]) -> NDArray[Any]:
    codes = np.arange(128, dtype=np.uint16)
    sizes = (codes << 7).view(np.float16).astype(np.float32) * 256  # A float16's exponent bias is 8 higher.
    sizes[-1] = np.nan
    return np.asarray(np.concatenate([sizes, -sizes])[bits])


# NumPy lacks these dtypes, so they are read as unsigned integers and become float32.
_WIDENERS = {c.CODE_BFLOAT: _widen_bfloat16, c.CODE_FLOAT8_E5M2: _widen_e5m2, c.CODE_FLOAT8_E4M3FN: _widen_e4m3}
_LETTERS = {code: letter for letter, code in c.CODES.items()} | dict.fromkeys(_WIDENERS, "u")


class _Elements(Handle):
    """The base of an array that is a result."""

    __array_interface__: dict[str, Any]


def _to_array(address: int) -> NDArray[Any]:
    view = c.as_tensor(address).contents
    elements = _Elements(c.retain(address))
    elements.__array_interface__ = {
        "version": 3,
        "data": (view.data, False),
        "shape": tuple(view.shape[: view.ndim]),
        "typestr": f"={_LETTERS[view.code]}{view.bits // 8}",
    }
    array = np.asarray(elements)
    return _WIDENERS[view.code](array) if view.code in _WIDENERS else array


def read_text(reader: Callable[[int, Any], int | None], address: int) -> str:
    length = ctypes.c_size_t()
    start = reader(address, length)
    return ctypes.string_at(start, length.value).decode(errors="replace") if start else ""


def to_python(address: int) -> Any:
    """An error is returned, not raised."""
    kind = c.kind_of(address)
    if kind == c.FLOAT:
        return c.as_float(address)
    if kind == c.INT:
        return c.as_int(address)
    if kind == c.TENSOR:
        return _to_array(address)
    if kind == c.BOOL:
        return bool(c.as_int(address))
    if kind == c.STRING:
        return read_text(c.as_string, address)
    if kind == c.NONE:
        return None
    if kind == c.ERROR:
        kinds = {c.FAILED: "failed", c.CANCELLED: "failed", c.OUT_OF_MEMORY: "memory"}
        return Error(read_text(c.as_string, address), kinds.get(c.as_int(address), "refused"))
    items = [to_python(c.item(address, i)) for i in range(c.count(address))]
    if kind == c.DICT:
        return {to_python(c.key(address, i)): item for i, item in enumerate(items)}
    return tuple(items) if kind == c.TUPLE else items


def read_outcome(address: int) -> Any:
    if printed := read_text(c.printed, address):
        print(printed, end="", file=sys.stdout)
    try:
        return to_python(address)
    except TypeError:
        return Error("a dict whose keys are tensors cannot be a result", "failed")


def unwrap(handle: Handle) -> Any:
    """A result, which is raised if it is an error."""
    outcome = read_outcome(handle.address)
    if isinstance(outcome, Error):
        raise outcome
    return outcome


def take(address: int) -> Any:
    return unwrap(Handle(address))
