"""Changes of dtype that lose nothing unasked. NumPy's own wrap, truncate and overflow without a word."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsi._handles import Error


def _within(array: NDArray[Any], dtype: np.dtype[Any]) -> Any:
    """Which elements lie in the range of an integer dtype."""
    limits = np.iinfo(dtype)
    if array.dtype.kind == "f":  # These bounds are exact as floats, which the largest integer need not be.
        wide = array.astype(np.promote_types(array.dtype, np.float64))
        return (wide >= float(limits.min)) & (wide < float(limits.max + 1))
    own = np.iinfo(array.dtype)
    least, most = np.array([max(limits.min, own.min), min(limits.max, own.max)], array.dtype)
    return (array >= least) & (array <= most)


def _survivors(array: NDArray[Any], result: NDArray[Any], may_round: bool) -> Any:
    source, target = array.dtype, result.dtype
    if source.kind in "fc" and target.kind in "fc":
        return np.isfinite(result) == np.isfinite(array) if may_round else (result == array) | np.isnan(array)
    same = result.real.astype(source) == array
    if target.kind in "iu":
        return same & _within(array, target)
    return same & _within(result.real, source) if target.kind in "fc" else same


def cast(value: Any, dtype: np.dtype[Any], may_round: bool = True) -> NDArray[Any]:
    """A number or an array in this dtype. A float may be rounded to a narrower float; any other change is refused."""
    array = np.asarray(value)
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
        raise Error(f"{reprlib.repr(value)} cannot become {dtype}")
    with np.errstate(all="ignore"):
        result = array.astype(dtype)
        survives = np.asarray(array.dtype.kind == "b" or _survivors(array, result, may_round))
    if not survives.all():
        raise Error(f"{dtype} cannot hold {array[~survives][0].item()!r}")
    return result
