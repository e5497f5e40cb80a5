import builtins

MISSING = builtins._Singleton()


class field:
    def __init__(self, *, default=MISSING, default_factory=MISSING, init=True, repr=True, metadata=None, kw_only=False):
        self.default, self.default_factory, self.init = default, default_factory, init


def _initialize(self, *args, **kwargs):
    fields = self._dataclass_fields
    names = [name for name in fields if fields[name].init]
    given = dict(zip(names, args, strict=False))
    if len(args) > len(names) or any([name in given or name not in names for name in kwargs]):
        raise TypeError(f"{type(self).__name__} has the fields {names}")
    given.update(kwargs)
    for name, declared in fields.items():
        if name in given:
            object.__setattr__(self, name, given[name])
        elif declared.default_factory is not MISSING:
            object.__setattr__(self, name, declared.default_factory())
        elif declared.default is not MISSING:
            object.__setattr__(self, name, declared.default)
        elif declared.init:
            raise TypeError(f"{type(self).__name__}() is missing the argument '{name}'")
    if hasattr(type(self), "__post_init__"):
        self.__post_init__()


def dataclass(cls=None, *, eq=True, frozen=False, repr=True, slots=False, kw_only=False):
    if cls is None:
        return lambda decorated: dataclass(decorated, eq=eq)
    own = vars(cls).copy()
    cls._dataclass_fields = dict(getattr(cls, "_dataclass_fields", {}))
    for name in own.get("__annotations__", {}):
        declared = own.get(name, MISSING)
        declared = declared if isinstance(declared, field) else field(default=declared)
        declared.name = name
        cls._dataclass_fields[name] = declared
    if "__init__" not in own:
        cls.__init__ = _initialize
    if eq and "__eq__" not in own:
        cls.__eq__ = lambda self, other: type(self) is type(other) and astuple(self) == astuple(other)
    return cls


def is_dataclass(value):
    return hasattr(value, "_dataclass_fields")


def fields(value):
    return tuple(value._dataclass_fields.values())


def asdict(value):
    items = {name: getattr(value, name) for name in value._dataclass_fields}
    return {name: asdict(item) if is_dataclass(item) else item for name, item in items.items()}


def astuple(value):
    return tuple([getattr(value, name) for name in value._dataclass_fields])


def replace(value, **changes):
    kept = {declared.name: getattr(value, declared.name) for declared in fields(value) if declared.init}
    return type(value)(**{**kept, **changes})
