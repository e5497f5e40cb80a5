"""From results to an Arrow column whose type stays the same from batch to batch."""

import reprlib
from typing import Any

import numpy as np
import pyarrow as pa

from tsi._arrow_columns import dtype_of, is_list, is_numeric
from tsi._arrow_types import Described, Member, completed_type, declared_type, fields_of, name_members
from tsi._casts import cast
from tsi._handles import Error


def _misfit(value: Any, kind: Any) -> Error:
    if not isinstance(value, np.ndarray):
        return Error(f"{reprlib.repr(value)} is no {kind}")
    if value.dtype.kind == "c":
        return Error("Arrow has no complex numbers, so return torch.view_as_real of them")
    return Error(f"a tensor of {value.dtype} with shape {list(value.shape)} is no {kind}")


def _array(values: list[Any], kind: Any) -> Any:
    if isinstance(kind, pa.FixedShapeTensorType):
        return kind.wrap_array(pa.array(values, kind.storage_type))
    return pa.array(values, kind)


class ResultColumn:
    def __init__(self, described: Described, given_type: Any) -> None:
        self._described = described
        self._is_given = given_type is not None
        self._type = given_type if self._is_given else declared_type(described)

    def _numbers(self, value: Any, kind: Any) -> Any:
        return cast(value, dtype_of(kind), may_round=self._is_given)

    def _list(self, value: Any, kind: Any) -> Any:
        is_array = isinstance(value, np.ndarray) and value.ndim > 0
        if not (is_array or isinstance(value, list | tuple)) or len(value) != getattr(kind, "list_size", len(value)):
            raise _misfit(value, kind)
        is_flat = value.ndim == 1 if is_array else set(map(type, value)) in ({int}, {float}, {bool})
        if is_flat and is_numeric(kind.value_type):
            return self._numbers(value, kind.value_type)
        return [self._fit(item, kind.value_type) for item in value]

    def _struct(self, value: Any, kind: Any) -> Any:
        names = [field.name for field in kind]
        fields = fields_of(value)
        if isinstance(value, tuple) and len(value) == len(names) and fields.keys() != set(names):
            fields = dict(zip(names, value, strict=True))
        # Whoever gives a struct with fewer fields has chosen among them.
        if (unknown := fields.keys() - names) and not (self._is_given and len(unknown) < len(fields)):
            raise Error(f"there is no field {min(unknown)!r}")
        return {field.name: self._fit(fields.get(field.name), field.type) for field in kind}

    def _tensor(self, value: Any, kind: Any) -> Any:
        order = kind.permutation or range(len(kind.shape))
        if not isinstance(value, np.ndarray) or list(value.shape) != [kind.shape[dim] for dim in order]:
            raise _misfit(value, kind)
        return self._fit(value.transpose(np.argsort(order)).ravel(), kind.storage_type)

    def _fit(self, value: Any, kind: Any) -> Any:
        """The value as `pa.array` takes it for this type. That alone would truncate, or fail the whole batch."""
        if value is None:
            return None
        if isinstance(value, Member):
            [(name, item)] = value.items()
            if not isinstance(kind, pa.StructType) or kind.get_field_index(name) < 0:
                return self._fit(item, kind)
        if is_numeric(kind):
            if not isinstance(value, int | float | np.generic) and getattr(value, "ndim", None) != 0:
                raise _misfit(value, kind)
            return self._numbers(value, kind)[()]
        if is_list(kind):
            return self._list(value, kind)
        if isinstance(kind, pa.StructType) and isinstance(value, dict | tuple):
            return self._struct(value, kind)
        if isinstance(kind, pa.MapType) and isinstance(value, dict):
            return [(self._fit(key, kind.key_type), self._fit(item, kind.item_type)) for key, item in value.items()]
        if isinstance(kind, pa.FixedShapeTensorType):
            return self._tensor(value, kind)
        try:
            pa.array([value], kind)
        except (pa.ArrowException, TypeError, OverflowError):
            raise _misfit(value, kind) from None
        return value

    def convert(self, outcomes: list[Any]) -> tuple[Any, Any]:
        """The columns of results and of errors. A result that the type cannot hold becomes an error."""
        errors = [str(outcome) if isinstance(outcome, Error) else None for outcome in outcomes]
        values = [None if isinstance(each, Error) else name_members(each, self._described) for each in outcomes]
        kind = self._type
        if not self._is_given:
            self._type = completed_type(self._type, values, trusts_empty=False)
            kind = completed_type(self._type, values, trusts_empty=True)
        for row, value in enumerate(values):
            try:
                values[row] = self._fit(value, kind)
            except Error as error:
                values[row] = None
                errors[row] = f"the result does not fit its column's type, {kind}, which result_type sets: {error}"
        return _array(values, kind), pa.array(errors, pa.string())
