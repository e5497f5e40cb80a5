"""The rest are tsi's operators."""

import _tsi


def prod(items, *, start=1):
    for item in items:
        start = start * item
    return start


def _within_domain(name, is_outside):
    function = _tsi.operator("math." + name)

    def checked(x, *rest):
        x = x if isinstance(x, (int, float)) else float(x)
        if is_outside(x):
            raise ValueError("math domain error")
        return function(x, *rest)

    return checked


sqrt = _within_domain("sqrt", lambda x: x < 0)
log, log2, log10 = [_within_domain(name, lambda x: x <= 0) for name in ("log", "log2", "log10")]
acos, asin = [_within_domain(name, lambda x: abs(x) > 1) for name in ("acos", "asin")]
