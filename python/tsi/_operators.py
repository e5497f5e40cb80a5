"""Operators that are written in Python."""

import threading
from collections.abc import Callable
from typing import Any

from tsi import _library as c
from tsi._arguments import Memory, encode_name, to_library
from tsi._results import take, to_python

_registered: list[object] = []  # The library may call them for as long as the process lasts.
_pending = threading.local()


def raise_pending() -> None:
    """Raises what should end the program, such as KeyboardInterrupt, if an operator met it on this thread."""
    if stop := _pending.__dict__.pop("stop", None):
        raise stop


def register_operator(schema: str, function: Callable[..., object]) -> None:
    """Adds an operator for the models that are loaded from now on, such as "ns::scale(Tensor x, float by) -> Tensor".

    The function gets one example's arguments in the schema's order, with NumPy arrays for tensors. Its result must
    depend on nothing else. An exception fails that example.
    """

    def call(_data: int, arguments: int, result: Any) -> None:
        try:
            value = to_library(function(*to_python(arguments)), Memory.COPY)
            result[0] = c.retain(value.address)
        except BaseException as error:  # Nothing can be raised through the library.
            if not isinstance(error, Exception):
                _pending.stop = error
            result[0] = c.new_error(f"{type(error).__name__}: {error}".encode(errors="replace"))

    callback = c.Operator(call)
    _registered.append(callback)
    take(c.register(encode_name(schema), callback, None))
