"""Annotations are never evaluated, so these need only exist."""

import collections


class Generic:
    pass


Any = Callable = ClassVar = Dict = Final = Iterable = Iterator = List = Literal = Mapping = Optional = Generic
OrderedDict = Protocol = Sequence = Set = Text = Tuple = Type = Union = Generic
TYPE_CHECKING = False


def TypeVar(name, *constraints, **options):
    return Generic


def cast(kind, value):
    return value


def overload(function):
    return function


final = no_type_check = overload


class NamedTuple(collections._Record):
    def __new__(cls, *args, **kwargs):
        if cls is NamedTuple:
            return collections.namedtuple(args[0], [field[0] for field in args[1]])
        return collections._Record.__new__(cls, *args, **kwargs)

    def __init_subclass__(cls):
        if not hasattr(cls, "_fields"):
            names = list(cls.__annotations__)
            collections._define_fields(cls, names, {name: getattr(cls, name) for name in names if hasattr(cls, name)})
