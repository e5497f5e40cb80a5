"""Objects as text."""

from builtins import _op, _Sequence

import _tsi


def _prints_as_it_is(value):
    """To the program, a tuple whose length depends on the data is a list."""
    is_special = _tsi.is_open_tuple(value) or _tsi.is_size(value) or _tsi.holds_scalar(value)
    return _tsi.is_plain(value) and not is_special


def _describe(value, method="__str__"):
    return _tsi.narrow(value, lambda one: _describe_one(one, method))


def _describe_one(value, method):
    if _prints_as_it_is(value):
        return _op("builtins.str" if method == "__str__" else "builtins.repr")(value)
    for name in method, "__repr__":
        if not isinstance(value, type) and hasattr(_tsi.class_of(value), name):
            return getattr(value, name)()
    if isinstance(value, _Sequence):
        inner = ", ".join([repr(item) for item in value])
        if _tsi.is_size(value):
            return f"torch.Size([{inner}])"
        if isinstance(value, list):
            return f"[{inner}]"
        return f"({inner},)" if len(value) == 1 else f"({inner})"
    if isinstance(value, dict):
        return "{" + ", ".join([f"{key!r}: {item!r}" for key, item in value.items()]) + "}"
    if not isinstance(value, type):
        return f"<{type(value).__name__} object>"
    prefix = "" if value.__module__ == "builtins" else value.__module__ + "."
    return f"<class '{prefix}{value.__name__}'>"


def _printable(value):
    return value if _prints_as_it_is(value) else _describe(value)


def _formattable(value):
    return value if _tsi.holds_scalar(value) and isinstance(value, (int, float)) else _printable(value)


def repr(value):
    return _op("builtins.repr")(value) if _prints_as_it_is(value) else _describe(value, "__repr__")


def _format_field(value, conversion, spec):
    if conversion == "r" or (conversion == "s" and _tsi.holds_scalar(value)):
        value, conversion = repr(value) if conversion == "r" else str(value), ""
    return _op("prim.format_value")(_formattable(value), conversion, spec)


def format(value, spec=""):
    return _format_field(value, "", spec)


def print(*values, sep=" ", end="\n", file=None, flush=False):
    if not _tsi.is_unrolled(values):
        values = [sep.join([str(value) for value in values])]
    _op("builtins.print")(*[_printable(value) for value in values], sep=sep, end=end, flush=flush)
