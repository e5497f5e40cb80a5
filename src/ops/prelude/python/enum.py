import _tsi


class auto:
    pass


class Enum:
    """A member that is also a str or an int is that value, with the enum for its class."""

    def __new__(cls, value):
        for member in cls._members:
            if member is value or member.value == value:
                return member
        raise ValueError(f"{value!r} is not a valid {cls.__name__}")

    def __init__(self, value):
        pass

    def __init_subclass__(cls):
        attributes = vars(cls).copy()
        cls._members, cls.__members__, cls.__new__ = [], {}, Enum.__new__
        for name, value in attributes.items():
            if name.startswith("_") or callable(value) or hasattr(type(value), "__get__"):
                continue
            if isinstance(value, auto):
                value = cls._generate_next_value_(name, 1, len(cls._members), [m.value for m in cls._members])
            if value not in [member.value for member in cls._members]:
                cls._members.append(_new_member(cls, value))
            cls.__members__[name] = cls(value)
            setattr(cls, name, cls(value))

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return last_values[-1] + 1 if last_values else start

    def __class_getitem__(cls, name):
        return cls.__members__[name]

    @property
    def name(self):
        return [name for name, member in self.__members__.items() if member is self][0]

    @property
    def value(self):
        if isinstance(self, (str, int)):
            return _tsi.new_value(str if isinstance(self, str) else int, self)
        return self._value_

    def __str__(self):
        return f"{type(self).__name__}.{self.name}"


def _new_member(cls, value):
    if issubclass(cls, (str, int)):
        return _tsi.new_value(cls, value)
    member = _tsi.new_instance(cls)
    member._value_ = value
    return member


class IntEnum(int, Enum):
    def __str__(self):
        return str(self.value)


class StrEnum(str, Enum):  # noqa: UP042
    __str__ = IntEnum.__str__

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return name.lower()


def unique(cls):
    return cls
