def _ntuple(n, name="parse"):
    def repeated(x):
        return tuple(x) if isinstance(x, (tuple, list, range)) or _is_sequence(x) else (x,) * n

    return repeated


def _is_sequence(x):
    return not isinstance(x, int) and hasattr(x, "__iter__")


_single = _ntuple(1)
_pair = _ntuple(2)
_triple = _ntuple(3)
_quadruple = _ntuple(4)


def _reverse_repeat_tuple(t, n):
    return tuple([x for x in reversed(t) for _ in range(n)])
