import _tsi
import torch
from _views import _Viewed
from torch.nn.modules.module import Module, _children, _unregister
from torch.nn.parameter import Parameter


def _pairs(mapping):
    return list(mapping.items()) if hasattr(mapping, "items") else list(mapping)


def _as_parameter(value):
    return Parameter(value) if isinstance(value, torch.Tensor) and not isinstance(value, Parameter) else value


def _depends_on_data(idx):
    return isinstance(idx, slice) and not _tsi.is_known((idx.start, idx.stop, idx.step))


class _Slice:
    """Of a list of modules, between bounds that depend on the data. It is no module, since members need known names."""

    def __init__(self, modules):
        self.modules = modules

    def __len__(self):
        return len(self.modules)

    def __iter__(self):
        return iter(self.modules)

    def __getitem__(self, idx):
        return type(self)(self.modules[idx]) if isinstance(idx, slice) else self.modules[idx]


class _SequentialSlice(_Slice):
    def __call__(self, input):
        for module in self.modules:
            input = module(input)
        return input


class _ModuleSequence(Module):
    def _items(self):
        return [module for _, module in _children(self)]

    def _renumber(self, modules):
        for name, _ in _children(self):
            _unregister(self, name)
        self.extend(modules)

    def __len__(self):
        return len(self._module_names)

    def __iter__(self):
        return iter(self._items())

    def __setitem__(self, idx, module):
        self.add_module(_children(self)[idx][0], module)

    def __delitem__(self, idx):
        modules = self._items()
        del modules[idx]
        self._renumber(modules)

    def __iadd__(self, other):
        return self.extend(other)

    def append(self, module):
        return self.extend([module])

    def extend(self, modules):
        for i, module in enumerate(list(modules), len(self)):
            self.add_module(str(i), module)
        return self

    def insert(self, index, module):
        modules = self._items()
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key):
        module = self[key]
        del self[key]
        return module


class Sequential(_ModuleSequence):
    def __init__(self, *args):
        super().__init__()
        if len(args) == 1 and not isinstance(args[0], Module) and hasattr(args[0], "items"):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            for i, module in enumerate(args):
                self.add_module(str(i), module)

    def __getitem__(self, idx):
        if _depends_on_data(idx) and type(self) is Sequential:
            return _SequentialSlice(self._items()[idx])
        if isinstance(idx, slice):
            return type(self)(dict(_children(self)[idx]))
        return self._items()[idx]

    def __add__(self, other):
        return Sequential(*self._items(), *other._items())

    def __mul__(self, times):
        return Sequential(*(self._items() * times))

    __rmul__ = __mul__

    def forward(self, input):
        for _, module in _children(self):
            input = module(input)
        return input


class ModuleList(_ModuleSequence):
    def __init__(self, modules=None):
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __getitem__(self, idx):
        if _depends_on_data(idx):
            return _Slice(self._items()[idx])
        return type(self)(self._items()[idx]) if isinstance(idx, slice) else self._items()[idx]

    def __add__(self, other):
        return ModuleList(self._items() + list(other))


class _Mapping(Module, _Viewed):
    def __getitem__(self, key):
        return self._entries()[key]

    def __delitem__(self, key):
        _unregister(self, key)

    def __len__(self):
        return len(self._entries())

    def __iter__(self):
        return iter(self._entries())

    def __contains__(self, key):
        return key in self._entries()

    def pop(self, key):
        value = self[key]
        del self[key]
        return value

    def clear(self):
        for key in list(self):
            del self[key]


class ModuleDict(_Mapping):
    def __init__(self, modules=None):
        super().__init__()
        if modules is not None:
            self.update(modules)

    def _entries(self):
        return self._modules

    def values(self):
        return self._modules.values()

    def items(self):
        return self._modules.items()

    def __setitem__(self, key, module):
        self.add_module(key, module)

    def update(self, modules):
        for key, module in _pairs(modules):
            self[key] = module


class ParameterDict(_Mapping):
    def __init__(self, parameters=None):
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    def _entries(self):
        return self._parameters

    def __setitem__(self, key, value):
        self._parameters[key] = _as_parameter(value)

    def get(self, key, default=None):
        return self._parameters.get(key, default)

    def update(self, parameters):
        pairs = _pairs(parameters)
        # PyTorch sorts the keys of a plain dict, and keeps the order of anything else.
        for key, value in sorted(pairs, key=lambda pair: pair[0]) if type(parameters) is dict else pairs:
            self[key] = value


class ParameterList(Module):
    def __init__(self, values=None):
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def _items(self):
        return [getattr(self, str(i)) for i in range(self._size)]

    def __len__(self):
        return self._size

    def __iter__(self):
        return iter(self._items())

    def __getitem__(self, idx):
        return type(self)(self._items()[idx]) if isinstance(idx, slice) else self._items()[idx]

    def __setitem__(self, idx, value):
        setattr(self, str(range(self._size)[idx]), _as_parameter(value))

    def __iadd__(self, values):
        return self.extend(values)

    def append(self, value):
        setattr(self, str(self._size), _as_parameter(value))
        self._size += 1
        return self

    def extend(self, values):
        for value in list(values):
            self.append(value)
        return self
