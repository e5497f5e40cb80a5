"""From the columns of a batch to arguments. Numbers keep their dtype, as NumPy scalars and arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from tsi._casts import cast


def is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def is_list(kind: Any) -> bool:
    return hasattr(kind, "value_field") and not isinstance(kind, pa.MapType)


def dtype_of(kind: Any) -> np.dtype[Any]:
    scalar_type: type[np.generic] = kind.to_pandas_dtype()
    return np.dtype(scalar_type)


def _no_items(kind: Any) -> Any:
    """A list without items of this type, with as much of a dtype and a shape as the type tells."""
    shape = [0]
    while isinstance(kind, pa.FixedSizeListType):
        shape.append(kind.list_size)
        kind = kind.value_type
    while is_list(kind):
        kind = kind.value_type
    return np.empty(shape, dtype_of(kind)) if is_numeric(kind) else []


def _items(array: Any) -> Any:
    if len(array) == 0:
        return _no_items(array.type)
    if is_numeric(array.type) and array.null_count == 0:
        return array.to_numpy(zero_copy_only=False)
    return [_cell(scalar) for scalar in array]


def _tensor(scalar: Any) -> Any:
    elements, kind = _cell(scalar.value), scalar.type
    if not isinstance(elements, np.ndarray):
        return elements  # It holds a null, which the model refuses.
    return elements.reshape(kind.shape).transpose(kind.permutation)


def _cell(scalar: Any) -> Any:
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.MapScalar):
        return dict(zip(*(_items(part) for part in scalar.values.flatten()), strict=True))
    if isinstance(scalar, pa.ListScalar):
        return _items(scalar.values)
    if isinstance(scalar, pa.StructScalar):
        return {name: _cell(field) for name, field in scalar.items()}
    if isinstance(scalar, pa.DictionaryScalar | pa.RunEndEncodedScalar | pa.UnionScalar):
        return _cell(scalar.value)
    if isinstance(scalar.type, pa.FixedShapeTensorType):
        return _tensor(scalar)
    return dtype_of(scalar.type).type(scalar.as_py()) if is_numeric(scalar.type) else scalar.as_py()


def cells(column: Any) -> list[Any]:
    """The values of an Arrow or NumPy column, with None for a null."""
    if isinstance(column, pa.ChunkedArray):
        return [cell for chunk in column.chunks for cell in _items(chunk)]
    return list(_items(column) if isinstance(column, pa.Array) else column)


def with_dtype(cell: Any, dtype: np.dtype[Any]) -> Any:
    """Converts every number in a cell."""
    if cell is None:
        return None
    if isinstance(cell, dict):
        return {key: with_dtype(item, dtype) for key, item in cell.items()}
    if isinstance(cell, np.ndarray):
        return with_dtype(cell.tolist(), dtype) if cell.dtype.kind == "O" else cast(cell, dtype)
    if isinstance(cell, list | tuple):
        return [with_dtype(item, dtype) for item in cell] or np.empty(0, dtype)
    return cast(cell, dtype)[()]
