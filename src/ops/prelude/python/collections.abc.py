"""isinstance asks a class's own `_has_instance`, if it has one."""

import builtins


def _defines(value, method):
    return not isinstance(value, type) and hasattr(type(value), method)


def _is_built_in_collection(value):
    return isinstance(value, (builtins._Sequence, str, builtins._Tensor))


class Iterable:
    def _has_instance(value):
        return _is_built_in_collection(value) or _defines(value, "__iter__")


class Iterator(Iterable):
    def _has_instance(value):
        return _defines(value, "__next__")


class Sized:
    def _has_instance(value):
        return _is_built_in_collection(value) or _defines(value, "__len__")


class Collection(Sized, Iterable):
    def _has_instance(value):
        return isinstance(value, Sized) and isinstance(value, Iterable)


class Callable:
    def _has_instance(value):
        return callable(value)


class Hashable:
    def _has_instance(value):
        return not isinstance(value, (list, dict, set))


class Sequence(Collection):
    def _has_instance(value):
        return isinstance(value, (builtins._Sequence, str, range))


class MutableSequence(Sequence):
    def _has_instance(value):
        return isinstance(value, list)


class Set(Collection):
    def _has_instance(value):
        return isinstance(value, set)


class Mapping(Collection, builtins._Viewed):
    def _has_instance(value):
        return isinstance(value, dict)

    def get(self, key, default=None):
        return self[key] if key in self else default  # noqa: SIM401


class MutableMapping(Mapping):
    _has_instance = Mapping._has_instance
    update, setdefault, pop = dict.update, dict.setdefault, dict.pop
