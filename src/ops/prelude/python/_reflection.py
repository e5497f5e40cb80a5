"""The built-in functions that look into objects."""

from builtins import _module, _Number

import _tsi
from _views import _Viewed


def _exact_class(value):
    found = _tsi.class_of(value)
    if found is _Number:
        if isinstance(value, complex):
            return complex
        return float if isinstance(value, float) else bool if isinstance(value, bool) else int
    if hasattr(found, "_scalar_mark"):
        return value._exact_class()
    if _tsi.is_size(value):
        import torch

        return torch.Size
    return found


def _is_instance(value, classes):
    """A class that stands for a kind of value, as Sequence does, has a test of its own."""
    if isinstance(classes, tuple):
        return any([isinstance(value, item) for item in classes])
    if not hasattr(classes, "_has_instance"):
        _tsi.refuse("isinstance() cannot test for this, since it is not a class here")
    return classes._has_instance(value)


class _Names:
    """Of a module, some of whose names are operators, which cannot be listed."""

    def __init__(self, module):
        self._module = module

    def __contains__(self, name):
        return hasattr(self._module, name)


def dir(value):
    if isinstance(value, _module):
        return _Names(value)
    classes = value.__mro__ if isinstance(value, type) else (value, *type(value).__mro__)
    if not _tsi.is_instance(value) and not isinstance(value, type):
        _tsi.refuse("dir() takes only a class or an object of one")
    return sorted({name for owner in classes for name in _tsi.own_attributes(owner)})


def delattr(value, name):
    setattr(value, name)


class _Attributes(_Viewed):
    """An object's __dict__, which writes through to it."""

    def __init__(self, owner):
        self._owner = owner

    def __getattr__(self, name):
        _tsi.refuse(f"__dict__.{name} is not supported")

    def copy(self):
        return _tsi.own_attributes(self._owner)

    def __iter__(self):
        return iter(self.copy())

    def __len__(self):
        return len(self.copy())

    def __repr__(self):
        return repr(self.copy())

    def __contains__(self, name):
        return hasattr(self._owner, name) if isinstance(self._owner, _module) else name in self.copy()

    def __getitem__(self, name):
        is_global = isinstance(self._owner, _module) and name in self
        return getattr(self._owner, name) if is_global else self.copy()[name]

    get, setdefault, pop = dict.get, dict.setdefault, dict.pop

    def __setitem__(self, name, value):
        _tsi.set_plain_attribute(self._owner, name, value)

    def __delitem__(self, name):
        _tsi.set_plain_attribute(self._owner, name)

    def update(self, *items, **named):
        for name, value in dict(*items, **named).items():
            self[name] = value


def vars(value):
    return value.__dict__ if _tsi.is_instance(value) else _Attributes(value)


object.__dict__ = property(_Attributes)
