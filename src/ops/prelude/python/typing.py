"""Annotations are never evaluated, so most of these need only exist."""

import collections
from collections import OrderedDict  # noqa: F401
from collections.abc import (  # noqa: F401
    Callable,
    Collection,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    MutableSequence,
    Sequence,
    Sized,
)

import _tsi


class Generic:
    pass


class Any:
    def _has_instance(value):
        _tsi.refuse("isinstance() cannot test for this annotation")


Annotated = AnyStr = ClassVar = Final = Generator = Literal = NoReturn = Optional = Self = Union = Any
DefaultDict, Dict, FrozenSet, List, Set, Text, Tuple, Type = (
    collections.defaultdict,
    dict,
    set,
    list,
    set,
    str,
    tuple,
    type,
)
Protocol = TypeAlias = Generic
TYPE_CHECKING = False


class TypedDict(dict):
    pass


def NewType(name, base):
    return lambda value: value


def TypeVar(name, *constraints, **options):
    return Generic


def cast(kind, value):
    return value


def overload(function):
    return function


final = no_type_check = override = runtime_checkable = overload


class NamedTuple(collections._Record):
    def __new__(cls, *args, **kwargs):
        if cls is NamedTuple:
            return collections.namedtuple(args[0], [field[0] for field in args[1]])
        return collections._Record.__new__(cls, *args, **kwargs)

    def __init_subclass__(cls):
        if not hasattr(cls, "_fields"):
            names = list(cls.__annotations__)
            collections._define_fields(cls, names, {name: getattr(cls, name) for name in names if hasattr(cls, name)})
