import _tsi


class OrderedDict(dict):
    def move_to_end(self, key):
        self[key] = self.pop(key)


class defaultdict(dict):
    def __init__(self, default_factory=None, *items, **named):
        self.default_factory = default_factory
        self.update(*items, **named)

    def __getitem__(self, key):
        if self.default_factory is not None and key not in self:
            self[key] = self.default_factory()
        return dict.__getitem__(self, key)


class _Record(tuple):
    def __new__(cls, *args, **kwargs):
        given = {**cls._field_defaults, **dict(zip(cls._fields, args, strict=False)), **kwargs}
        if len(args) > len(cls._fields) or sorted(given) != sorted(cls._fields):
            raise TypeError(f"{cls.__name__} has the fields {cls._fields}")
        return _tsi.new_tuple(cls, [given[name] for name in cls._fields])

    @classmethod
    def _make(cls, items):
        return cls(*items)

    def _asdict(self):
        return dict(zip(self._fields, self, strict=False))

    def _replace(self, **changes):
        return type(self)(**{**self._asdict(), **changes})


def _define_fields(cls, names, defaults):
    cls._fields, cls._field_defaults = tuple(names), defaults
    for position, name in enumerate(names):
        setattr(cls, name, property(lambda self, position=position: self[position]))
    return cls


def namedtuple(name, fields, defaults=()):
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    return _define_fields(
        type(name, (_Record,), {}), names, dict(zip(reversed(names), reversed(defaults), strict=False))
    )
