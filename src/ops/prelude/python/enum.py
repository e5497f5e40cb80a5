import _tsi


class auto:
    pass


class Enum:
    def __new__(cls, value):
        for member in cls._members:
            if member is value or member.value == value:
                return member
        raise ValueError(f"{value!r} is not a valid {cls.__name__}")

    def __init__(self, value):
        pass

    def __init_subclass__(cls):
        if issubclass(cls, (str, int)):
            _tsi.refuse("an enum that is also a str or an int is not supported")
        attributes = vars(cls).copy()
        cls._members = []
        for name, value in attributes.items():
            if name.startswith("_") or callable(value) or hasattr(type(value), "__get__"):
                continue
            if isinstance(value, auto):
                value = cls._members[-1].value + 1 if cls._members else 1
            if value not in [member.value for member in cls._members]:
                member = _tsi.new_instance(cls)
                member.name, member.value = name, value
                cls._members.append(member)
            setattr(cls, name, cls(value))

    def __class_getitem__(cls, name):
        return getattr(cls, name)

    def __str__(self):
        return f"{type(self).__name__}.{self.name}"


def unique(cls):
    return cls
