"""The Arrow type of a method's results.

The signature gives all of it but the dtypes and ranks of tensors, the keys of dicts of tensors, and what is `Any`.
Those parts are the null type, which Arrow unifies with any other, until a result shows them.
"""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

Described: TypeAlias = dict[str, Any]  # A type, as tsi_describe gives it.

_SIMPLE = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "Scalar": pa.float64(), "str": pa.string()}
_CLASSES: dict[str, Any] = {
    "None": type(None),
    "bool": bool,
    "int": int,
    "float": float,
    "Scalar": (int, float),
    "str": str,
    "Tensor": np.ndarray,
    "List": list,
    "Tuple": tuple,
    "Dict": dict,
    "class": dict,
}


class Member(dict[str, Any]):
    """A value of a Union, under the name of its member. It is a struct, because Parquet has no unions."""


def _members(union: Described) -> list[Described]:
    """Those that have to be told apart. All numbers count as one."""
    members = [member for member in union["items"] if member["kind"] != "None"]
    if {member["kind"] for member in members} == {"int", "float"}:
        return [member for member in members if member["kind"] == "float"]
    return members


def _is_open(described: Described) -> bool:
    return described["kind"] in ("Tensor", "Any") or any(map(_is_open, described["items"]))


def declared_type(described: Described) -> Any:
    kind = described["kind"]
    parts = _members(described) if kind == "Union" else described["items"]
    items = [declared_type(part) for part in parts]
    if kind == "List":
        return pa.list_(items[0])
    if kind == "Tuple":
        return pa.struct([(str(position), item) for position, item in enumerate(items)])
    if kind == "class":
        return pa.struct(list(zip(described["fields"], items, strict=True)))
    if kind == "Union":
        return items[0] if len(items) == 1 else pa.struct([(p["name"], t) for p, t in zip(parts, items, strict=True)])
    # Named tensors differ in dtype and rank, which the items of a map cannot.
    if kind == "Dict" and items[0] != pa.null() and not (parts[0]["kind"] == "str" and _is_open(parts[1])):
        return pa.map_(*items)
    return _SIMPLE.get(kind, pa.null())


def _is_instance(value: Any, described: Described) -> bool:
    kind, items = described["kind"], described["items"]
    if kind == "Union":
        return any(_is_instance(value, member) for member in items)
    if not isinstance(value, _CLASSES.get(kind, object)) or (kind == "int" and isinstance(value, bool)):
        return False
    if kind == "List":
        return all(_is_instance(item, items[0]) for item in value)
    if kind == "Tuple":
        return len(value) == len(items) and all(map(_is_instance, value, items))
    if kind == "Dict":
        return all(_is_instance(key, items[0]) and _is_instance(item, items[1]) for key, item in value.items())
    return kind != "class" or (list(value) == described["fields"] and all(map(_is_instance, value.values(), items)))


def name_members(value: Any, described: Described) -> Any:
    """Wraps each value of a Union that is a struct."""
    kind, items = described["kind"], described["items"]
    # In a .py file, rows whose arguments differ in type may have results of another type.
    if value is None or not items or not isinstance(value, _CLASSES.get(kind, object)):
        return value
    if kind in ("Tuple", "class") and len(value) != len(items):
        return value
    if kind == "List":
        return [name_members(item, items[0]) for item in value] if items[0]["items"] else value
    if kind == "Tuple":
        return tuple(map(name_members, value, items))
    if kind == "Dict":
        return {key: name_members(item, items[1]) for key, item in value.items()}
    if kind == "class":
        return dict(zip(value, map(name_members, value.values(), items), strict=True))
    members = _members(described)
    if len(members) == 1:
        return name_members(value, members[0])
    member = next((member for member in members if _is_instance(value, member)), None)
    return Member({member["name"]: name_members(value, member)}) if member else value


def fields_of(value: Any) -> dict[str, Any]:
    """A tuple or a dict as a struct."""
    return {str(key): item for key, item in (enumerate(value) if isinstance(value, tuple) else value.items())}


def _tensor_type(tensors: list[Any]) -> Any:
    rank = Counter(tensor.ndim for tensor in tensors).most_common(1)[0][0]
    kind = pa.from_numpy_dtype(np.result_type(*{tensor.dtype for tensor in tensors}))
    for _ in range(rank):
        kind = pa.list_(kind)
    return kind


def _outline(values: list[Any], trusts_empty: bool) -> Any:
    """The outermost part of the type that these values suggest."""
    first = values[0]
    if isinstance(first, np.ndarray):
        real = [value for value in values if isinstance(value, np.ndarray) and value.dtype.kind != "c"]
        tensors = [tensor for tensor in real if tensor.size > 0] or (real if trusts_empty else [])
        return _tensor_type(tensors) if tensors else pa.null()
    if isinstance(first, list):
        return pa.list_(pa.null())
    if isinstance(first, dict | tuple):
        names = {name: pa.null() for value in values if isinstance(value, dict | tuple) for name in fields_of(value)}
        return pa.struct(names) if names else pa.null()
    is_float = isinstance(first, int) and any(isinstance(value, float) for value in values)
    return _SIMPLE["float" if is_float else type(first).__name__]


def completed_type(kind: Any, values: list[Any], trusts_empty: bool) -> Any:
    """Replaces the null parts of a type by what the values show.

    A tensor without elements often has another dtype or rank than its script's usual result.
    """
    values = [value for value in values if value is not None]
    if values and kind == pa.null():
        kind = _outline(values, trusts_empty)
    if isinstance(kind, pa.MapType):
        items = [item for value in values if isinstance(value, dict) for item in value.values()]
        return pa.map_(kind.key_type, completed_type(kind.item_type, items, trusts_empty))
    if isinstance(kind, pa.ListType):
        items = [item for value in values if isinstance(value, list) for item in value]
        return pa.list_(completed_type(kind.value_type, items, trusts_empty))
    if isinstance(kind, pa.StructType):
        rows = [fields_of(value) for value in values if isinstance(value, dict | tuple)]
        columns = {field.name: (field.type, [row.get(field.name) for row in rows]) for field in kind}
        return pa.struct({name: completed_type(*column, trusts_empty) for name, column in columns.items()})
    return kind
