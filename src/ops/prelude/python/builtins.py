"""Python's built-in names. A method that a class here lacks is looked for among tsi's operators."""

import _tsi
from _tsi import callable, eval, getattr, globals, id, isinstance, issubclass, len, locals, setattr, super  # noqa: F401

_op = _tsi.operator


class object:
    __doc__ = __module__ = ""

    def __new__(cls, *args, **kwargs):
        return _tsi.new_instance(cls)

    def __init__(self):
        pass

    def __init_subclass__(cls=None):
        pass

    __setattr__ = __delattr__ = _tsi.set_plain_attribute


class type:
    def __new__(cls, value, bases=None, attributes=None):
        if bases is None:
            return _tsi.class_of(value)
        made = _tsi.new_class(value, bases)
        for name, attribute in attributes.items():
            setattr(made, name, attribute)
        return made


class NoneType:
    pass


class _Singleton:
    pass


Ellipsis = _Singleton()
NotImplemented = _Singleton()
_missing = _Singleton()


def _converted(value, kind, method):
    def convert(one):
        return (
            _op("builtins." + kind.__name__)(one)
            if isinstance(one, (int, float, str, _Tensor))
            else getattr(one, method)()
        )

    return _tsi.narrow(value, convert)


class int:
    def __new__(cls, value=0, *base):
        return _op("builtins.int")(value, *base) if _tsi.is_plain(value) else _converted(value, int, "__int__")


class bool(int):
    def __new__(cls, value=False):
        return not not value  # noqa: SIM208


class float:
    def __new__(cls, value=0.0):
        return _op("builtins.float")(value) if _tsi.is_plain(value) else _converted(value, float, "__float__")


class _Number:
    """What item() gives."""


class str:
    def __new__(cls, value=""):
        return _op("builtins.str")(value) if _tsi.is_plain(value) else _describe(value)

    def join(self, pieces):
        return _op("str.join")(self, list(pieces))

    def format(self, *values, **named):
        return _op("str.format")(self, *[_printable(v) for v in values], **{k: _printable(named[k]) for k in named})


class _dtype:
    pass


class _device:
    def __new__(cls, kind, index=None):
        return _op("torch.device")(kind if index is None else f"{kind}:{index}")


class property:
    def __init__(self, fget=None, fset=None, fdel=None, doc=None):
        self.fget = fget
        self.fset = fset

    def __get__(self, instance, owner):
        return self if instance is None else self.fget(instance)

    def __set__(self, instance, value):
        if self.fset is None:
            raise AttributeError("this property has no setter")
        self.fset(instance, value)

    def setter(self, fset):
        return property(self.fget, fset)


class staticmethod:
    def __init__(self, function):
        self.function = function

    def __get__(self, instance, owner):
        return self.function


class classmethod(staticmethod):
    def __get__(self, instance, owner):
        return _tsi.new_method(self.function, owner)


class _Computed(staticmethod):
    """Unlike a property, it gives way to an object's own attribute."""

    def __get__(self, instance, owner):
        return self.function(instance)


class _function:
    __name__ = __qualname__ = _Computed(_tsi.name_of)
    __doc__ = __module__ = None


class _module:
    pass


class slice:
    def __init__(self, start, stop=_missing, step=None):
        self.start = None if stop is _missing else start
        self.stop = start if stop is _missing else stop
        self.step = step


class _Sequence:
    __len__ = _tsi.count_items
    __getitem__ = _tsi.get_item

    def __contains__(self, item):
        items = [*self] if _tsi.is_unrolled(self) else self
        return _op("operator.contains")(items, item) if _can_look_up(item, items) else _is_among(item, self)

    def __eq__(self, other):
        if not isinstance(other, _Sequence):
            return NotImplemented
        # A tuple whose length depends on the data may have come to look like a list, but never the reverse.
        differs = isinstance(self, list) != isinstance(other, list)
        if (differs and _tsi.is_unrolled(self if isinstance(self, list) else other)) or len(self) != len(other):
            return False
        return all([a is b or a == b for a, b in zip(self, other)])

    def __lt__(self, other):
        for a, b in zip(self, other):
            if a != b:
                return a < b
        return len(self) < len(other)

    def __le__(self, other):
        return not other < self

    def count(self, item):
        return sum([1 for other in self if other == item])

    def index(self, item):
        for position, other in enumerate(self):
            if other is item or other == item:
                return position
        raise ValueError("the item is not in the list")


class tuple(_Sequence):
    def __new__(cls, items=()):
        return _tsi.new_tuple(cls, items)

    def __add__(self, other):
        return (*self, *other) if isinstance(other, _Sequence) else NotImplemented

    def __mul__(self, times):
        return tuple(list(self) * times)

    __rmul__ = __mul__

    def numel(self):
        """Of a torch.Size."""
        product = 1
        for size in self:
            product *= size
        return product


class list(_Sequence):
    __new__ = staticmethod(lambda cls, *args, **kwargs: _tsi.new_container(cls))
    __setitem__ = __delitem__ = _tsi.set_item
    append = _tsi.append
    extend = _tsi.extend

    def __init__(self, items=()):
        _tsi.extend(self, items)

    def __add__(self, other):
        return [*self, *other] if isinstance(other, _Sequence) else NotImplemented

    def __iadd__(self, other):
        _tsi.extend(self, other)
        return self

    def __mul__(self, times):
        if not _tsi.is_unrolled(self) or not _tsi.is_known(times):
            return _op("operator.mul")(self, times)
        repeated = []
        for _ in _Count(times):
            _tsi.extend(repeated, self)
        return repeated

    __rmul__ = __mul__

    def __imul__(self, times):
        self[:] = self * times
        return self

    def copy(self):
        return [*self]

    def clear(self):
        del self[:]

    def insert(self, position, item):
        self[position:position] = [item]

    def pop(self, position=-1):
        item = self[position]
        del self[position]
        return item

    def remove(self, item):
        del self[self.index(item)]

    def reverse(self):
        self[:] = self[::-1]

    def sort(self, *, key=None, reverse=False):
        self[:] = sorted(self, key=key, reverse=reverse)


class dict:
    __new__ = staticmethod(lambda cls, *args, **kwargs: _tsi.new_container(cls))
    __len__ = _tsi.count_items
    __getitem__ = _tsi.get_item
    __setitem__ = __delitem__ = _tsi.set_item

    def __init__(_self, _items=(), **named):
        dict.update(_self, _items, **named)

    def update(_self, _items=(), **named):
        for key, value in _items.items() if hasattr(_items, "keys") else _items:
            _self[key] = value
        for key in named:
            _self[key] = named[key]

    def keys(self):
        return _tsi.dict_column(self) if _tsi.is_unrolled(self) else _op("dict.keys")(self)

    __iter__ = keys

    def values(self):
        return _tsi.dict_column(self, True) if _tsi.is_unrolled(self) else _op("dict.values")(self)

    def items(self):
        return _tsi.dict_pairs(self) if _tsi.is_unrolled(self) else _op("dict.items")(self)

    def __contains__(self, key):
        if _tsi.is_unrolled(self) and _tsi.is_known(key):
            return _tsi.dict_has(self, key)
        return _op("operator.contains")(self, key) if _can_look_up(key, self) else _is_among(key, dict.keys(self))

    def __eq__(self, other):
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all([key in other and other[key] == self[key] for key in self])

    def __or__(self, other):
        return {**self, **other}

    def __ior__(self, other):
        self.update(other)
        return self

    def get(self, key, default=None):
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key, default=None):
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key, default=_missing):
        if default is not _missing and key not in self:
            return default
        value = self[key]
        del self[key]
        return value

    def popitem(self, last=True):
        key = dict.keys(self)[-1 if last else 0]
        return key, self.pop(key)

    def copy(self):
        return dict(self)

    def clear(self):
        for key in list(self):
            del self[key]

    @classmethod
    def fromkeys(cls, keys, value=None):
        return cls([(key, value) for key in keys])


def _splice(container, index, items=_missing):
    """Deletes, or assigns a slice, where the length and the keys are known."""
    if isinstance(container, dict):
        _tsi.get_item(container, index)
        position = dict.keys(container).index(index)
        _tsi.replace(container, {k: v for i, (k, v) in enumerate(dict.items(container)) if i != position})
        return
    chosen = list(_Count(len(container)))[index]
    chosen = chosen if isinstance(index, slice) else [chosen]
    if items is _missing:
        dropped = set(chosen)
        _tsi.replace(container, [item for i, item in enumerate(container) if i not in dropped])
    elif index.step is None:
        before = container[: index.start] if index.start is not None else []
        _tsi.replace(container, [*before, *items, *container[len(before) + len(chosen) :]])
    else:
        for position, item in zip(chosen, items, strict=True):
            container[position] = item


def _is_mask(index):
    import torch

    return index.dtype == torch.bool or index.dtype == torch.uint8


def _dims_taken(index):
    if isinstance(index, (_Tensor, _Sequence)):
        index = _op("torch.as_tensor")(index)
        return index.dim() if _is_mask(index) else 1
    return 0 if index is None or index is Ellipsis else 1


def _apply_index(tensor, dim, index, spare):
    """Gives a view, how many of its dimensions the index covers, and a tensor if the index is no basic one."""
    if index is None:
        return tensor.unsqueeze(dim), 1, None
    if index is Ellipsis:
        return tensor, spare, None
    if isinstance(index, slice):
        step = 1 if index.step is None else index.step
        return _op("torch.slice")(tensor, dim, index.start, index.stop, step), 1, None
    if isinstance(index, bool):
        raise NotImplementedError("a tensor cannot be indexed by a bool among a varying number of indices")
    if isinstance(index, int) or (isinstance(index, _Tensor) and index.dim() == 0 and not _is_mask(index)):
        return tensor.select(dim, _index(index)), 0, None
    array = _op("torch.as_tensor")(index)
    return tensor, _dims_taken(array), array


def _index_each(tensor, indices, value=_missing):
    """Indexes with a tuple whose length depends on the data."""
    if isinstance(indices, list) and len(indices) >= 32:
        raise NotImplementedError("a tensor cannot be indexed by so long a list of tensors; stack them")
    spare = tensor.dim() - sum([_tsi.narrow(index, _dims_taken) for index in indices])
    dim, arrays, has_array = 0, [], False
    for index in indices:
        tensor, covered, array = _tsi.narrow(index, lambda one: _apply_index(tensor, dim, one, spare))  # noqa: B023
        for _ in range(covered if array is None else 1):
            arrays.append(array)
        dim, has_array = dim + covered, has_array or array is not None
    if value is _missing:
        return _op("torch.index")(tensor, arrays) if has_array else tensor
    if has_array:
        tensor.index_put_(arrays, _op("torch.as_tensor")(value, dtype=tensor.dtype, device=tensor.device))
    else:
        tensor[...] = value


def _can_look_up(item, items):
    few = 1 if isinstance(item, str) else 8
    is_short = _tsi.is_unrolled(items) and (len(items) < few or _tsi.is_known(item) and _tsi.is_known(items))
    return not is_short and _tsi.is_plain(items) and _tsi.can_hold(items, item)


def _is_among(item, items):
    for other in items:  # noqa: SIM110
        if other is item or other == item:
            return True
    return False


class set:
    """It keeps the order of insertion."""

    def __init__(self, items=()):
        self._items = {item: None for item in items}

    def __len__(self):
        return len(self._items)

    def __iter__(self):
        return self._items.keys()

    def __contains__(self, item):
        return item in self._items

    def add(self, item):
        self._items[item] = None

    def update(self, items):
        for item in items:
            self.add(item)

    def remove(self, item):
        del self._items[item]

    def discard(self, item):
        self._items.pop(item, None)

    def union(self, other):
        return set([*self, *other])

    def intersection(self, other):
        return set([item for item in self if item in other])

    def difference(self, other):
        return set([item for item in self if item not in other])

    def symmetric_difference(self, other):
        return self.difference(other) | set(other).difference(self)

    def isdisjoint(self, other):
        return len(self.intersection(other)) == 0

    def issuperset(self, other):
        return set(other).issubset(self)

    def copy(self):
        return set(self)

    def clear(self):
        self._items.clear()

    def pop(self):
        if len(self) > 1:
            _tsi.refuse("which item a set gives up is not defined")
        return self._items.popitem()[0]

    def issubset(self, other):
        return len(self.difference(other)) == 0

    def __eq__(self, other):
        return isinstance(other, set) and len(self) == len(other) and self.issubset(other)

    __or__, __and__, __sub__, __le__ = union, intersection, difference, issubset
    __xor__, __ge__ = symmetric_difference, issuperset


frozenset = set


class _Count:
    """range(n), for a loop that must be unrolled."""

    def __init__(self, length):
        self._length = length

    def __len__(self):
        return self._length

    def __getitem__(self, position):
        return position


def _index(number):
    return (
        number
        if isinstance(number, int)
        else _op("_implicit_int")(number)
        if isinstance(number, _Tensor)
        else int(number)
    )


class range:
    def __init__(self, start, stop=None, step=1):
        if stop is None:
            start, stop = 0, start
        self.start, self.stop, self.step = _index(start), _index(stop), _index(step)
        self._length = _op("prim.range_length")(self.start, self.stop, self.step)

    def __len__(self):
        return self._length

    def __iter__(self):
        return self

    def _item(self, position):
        is_plain = _tsi.is_known((self.start, self.step)) and self.start == 0 and self.step == 1
        return position if is_plain else self.start + position * self.step

    def __getitem__(self, position):
        return list(self)[position]


class _Iterator:
    def __iter__(self):
        return self

    def __next__(self):
        return next(self)


class _Cursor(_Iterator):
    """A position in a sequence."""


class _Generator(_Iterator):
    def throw(self, exception):
        self._thrown = exception
        for item in self:
            return item
        raise exception if hasattr(self, "_thrown") else StopIteration

    def __deepcopy__(self, memo):
        raise TypeError("a generator cannot be copied")


iter = _tsi.iter


def _each_next(iterator):
    while True:
        try:
            item = iterator.__next__()
        except StopIteration:
            return
        yield item


def next(iterator, default=_missing):
    if not hasattr(type(iterator), "__next__"):
        raise TypeError(f"'{type(iterator).__name__}' object is not an iterator")
    for item in iterator if isinstance(iterator, _Iterator) else _each_next(iterator):
        return item
    if default is _missing:
        raise StopIteration
    return default


def enumerate(iterable, start=0):
    for item in iterable:
        start += 1
        yield start - 1, item


class _View:
    """Of the sequences `_parts`. A loop takes items by `_item`, which need not check the position."""

    def __len__(self):
        return self._length


class _Zipped(_View):
    def __init__(self, parts, strict):
        lengths = [len(part) for part in parts]
        self._parts, self._length = parts, min(lengths) if lengths else 0
        if strict and self._length != max(lengths, default=0):
            raise ValueError("the arguments of zip() differ in length")

    def _item(self, position):
        return tuple([_tsi.item(part, position) for part in self._parts])


def _zip_iterators(iterators, strict):
    """A loop over the first one drives the others, unless it is among them, as in zip(it, it)."""
    is_repeated = any([other is iterators[0] for other in iterators[1:]])
    for row in _empty_rows() if is_repeated else ([item] for item in iterators[0]):
        for iterator in iterators[len(row) :]:
            for item in iterator:
                row.append(item)
                break
            else:
                if strict and row:
                    raise ValueError("the arguments of zip() differ in length")
                return
        yield tuple(row)
    for iterator in iterators[1:] if strict else []:
        for _ in iterator:
            raise ValueError("the arguments of zip() differ in length")


def _empty_rows():
    while True:
        yield []


def zip(*iterables, strict=False):
    sources = [_tsi.source(iterable) for iterable in iterables]
    for position in _Count(len(sources) if _tsi.is_unrolled(sources) else 0):
        if isinstance(sources[position], _Iterator):
            return _zip_iterators([iter(source) for source in sources], strict)
    return iter(_Zipped(sources, strict))


class _Reversed(_View):
    def __init__(self, items):
        self._parts, self._length = (items,), len(items)

    def _item(self, position):
        return _tsi.item(self._parts[0], self._length - 1 - position)


def reversed(items):
    if hasattr(items, "__reversed__"):
        return items.__reversed__()
    if isinstance(items, (_Iterator, set)):
        raise TypeError(f"'{type(items).__name__}' object is not reversible")
    return iter(_Reversed(_tsi.sequence(items)))


def map(function, *iterables):
    if len(iterables) == 1:
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables))


def filter(function, items):
    return (item for item in items if (item if function is None else function(item)))


def sum(items, start=0):
    for item in items:
        start = start + item
    return start


def any(items):
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all(items):
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _extreme(name, is_better, items, key, default):
    if len(items) == 2 and key is None and type(items[0]) is int and type(items[1]) is int:
        return _op(name)(items[0], items[1])
    items = list(items[0]) if len(items) == 1 else items
    if default is not _missing and len(items) == 0:
        return default
    best = items[0]
    for item in items[1:]:
        if is_better(item, best) if key is None else is_better(key(item), key(best)):
            best = item
    return best


def min(*items, key=None, default=_missing):
    return _extreme("builtins.min", lambda a, b: a < b, items, key, default)


def max(*items, key=None, default=_missing):
    return _extreme("builtins.max", lambda a, b: a > b, items, key, default)


def _merge_sort(keys):
    """The positions of the keys, in their order."""
    order, width = list(range(len(keys))), 1
    while width < len(keys):
        merged = []
        for start in range(0, len(keys), 2 * width):
            middle, end = min(start + width, len(keys)), min(start + 2 * width, len(keys))
            left, right = start, middle
            while left < middle and right < end:
                takes_right = bool(keys[order[right]] < keys[order[left]])
                merged.append(order[right if takes_right else left])
                left, right = left + int(not takes_right), right + int(takes_right)
            merged += order[left:middle] + order[right:end]
        order, width = merged, 2 * width
    return order


def sorted(items, *, key=None, reverse=False):
    items = list(items)[::-1] if reverse else list(items)
    keys = items if key is None else [key(item) for item in items]
    if _tsi.is_unrolled(keys) and len(keys) < 2:
        return items
    if _tsi.is_plain(keys):
        order = [pair[1] for pair in _op("builtins.sorted")([(keys[i], i) for i in range(len(keys))])]
    else:
        order = _merge_sort(keys)
    return [items[position] for position in (order[::-1] if reverse else order)]


def abs(value):
    return _op("builtins.abs")(value) if isinstance(value, (int, float)) else value.__abs__()


def _round_to_multiple(number, unit):
    units, rest = divmod(number, unit)
    goes_up = 2 * rest > unit or (2 * rest == unit and units % 2 == 1)
    return (units + int(goes_up)) * unit


def round(number, ndigits=None):
    if isinstance(number, _Tensor):
        raise TypeError("a tensor has no __round__; use torch.round")
    if type(number) is int:
        return number if ndigits is None or ndigits >= 0 else _round_to_multiple(number, 10**-ndigits)
    return int(_op("builtins.round")(number)) if ndigits is None else _op("builtins.round")(number, ndigits)


def pow(base, exponent, *modulus):
    return _op("builtins.pow")(base, exponent, *modulus) if modulus else base**exponent


def _integer_power(base, exponent):
    return float(base) ** exponent if exponent < 0 else _op("_int_power")(base, exponent)


def divmod(a, b):
    return a // b, a % b


ord, chr, bin, hex, oct = [_op("builtins." + name) for name in ("ord", "chr", "bin", "hex", "oct")]


def hash(value):
    if hasattr(type(value), "__hash__"):
        return value.__hash__()
    if not isinstance(value, int):
        _tsi.refuse("hash() takes only an int, or an object with __hash__")
    remainder = abs(value) % (2**61 - 1)
    signed = -remainder if value < 0 else remainder
    return -2 if signed == -1 else signed


hasattr = _tsi.hasattr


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


class _Attributes:
    """An object's __dict__, which writes through to it."""

    def __init__(self, owner):
        self._owner = owner

    def __getattr__(self, name):
        if name not in ("keys", "values", "items", "copy"):
            _tsi.refuse(f"__dict__.{name} is not supported")
        return getattr(_tsi.own_attributes(self._owner), name)

    def __iter__(self):
        return self.keys()

    def __len__(self):
        return len(self.keys())

    def __contains__(self, name):
        return hasattr(self._owner, name) if isinstance(self._owner, _module) else name in self.keys()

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


vars = _Attributes
object.__dict__ = property(_Attributes)


def _describe(value, method="__str__"):
    for name in method, "__repr__":
        if not isinstance(value, type) and hasattr(type(value), name):
            return getattr(value, name)()
    if isinstance(value, _Sequence):
        inner = ", ".join([repr(item) for item in value])
        return f"[{inner}]" if isinstance(value, list) else f"({inner})"
    if isinstance(value, dict):
        return "{" + ", ".join([f"{key!r}: {item!r}" for key, item in value.items()]) + "}"
    if not isinstance(value, type):
        return f"<{type(value).__name__} object>"
    prefix = "" if value.__module__ == "builtins" else value.__module__ + "."
    return f"<class '{prefix}{value.__name__}'>"


def _printable(value):
    return value if _tsi.is_plain(value) else _describe(value)


def repr(value):
    return _op("builtins.repr")(value) if _tsi.is_plain(value) else _describe(value, "__repr__")


def _format_field(value, conversion, spec):
    if conversion == "r":
        value, conversion = repr(value), ""
    return _op("prim.format_value")(_printable(value), conversion, spec)


def format(value, spec=""):
    return _format_field(value, "", spec)


def print(*values, sep=" ", end="\n", file=None, flush=False):
    if not _tsi.is_unrolled(values):
        values = [sep.join([str(value) for value in values])]
    _op("builtins.print")(*[_printable(value) for value in values], sep=sep, end=end, flush=flush)


def open(*args, **kwargs):
    _tsi.refuse("a model cannot open files; pass their contents as arguments, --config or --weights")


def exit(status=None):
    raise SystemExit(status)


quit = exit


class _Tensor:
    """torch.py adds to it."""


class BaseException:
    __traceback__ = None

    def with_traceback(self, traceback):
        return self

    def __new__(cls, *args, **kwargs):
        exception = _tsi.new_instance(cls)
        exception.args = args
        return exception

    def __init__(self, *args):
        self.args = args

    def __str__(self):
        return "" if len(self.args) == 0 else str(self.args[0] if len(self.args) == 1 else self.args)


def _exceptions(base, *names):
    return [_tsi.new_class(name, (base,)) for name in names]


Exception, KeyboardInterrupt, SystemExit = _exceptions(BaseException, "Exception", "KeyboardInterrupt", "SystemExit")
ArithmeticError, LookupError, RuntimeError, ImportError, Warning = _exceptions(
    Exception, "ArithmeticError", "LookupError", "RuntimeError", "ImportError", "Warning"
)
AssertionError, AttributeError, NameError, OSError, StopIteration, TypeError, ValueError = _exceptions(
    Exception, "AssertionError", "AttributeError", "NameError", "OSError", "StopIteration", "TypeError", "ValueError"
)
IndexError, KeyError = _exceptions(LookupError, "IndexError", "KeyError")
OverflowError, ZeroDivisionError = _exceptions(ArithmeticError, "OverflowError", "ZeroDivisionError")
NotImplementedError, RecursionError = _exceptions(RuntimeError, "NotImplementedError", "RecursionError")
(FileNotFoundError,) = _exceptions(OSError, "FileNotFoundError")
IOError = EnvironmentError = OSError
(ModuleNotFoundError,) = _exceptions(ImportError, "ModuleNotFoundError")
DeprecationWarning, PendingDeprecationWarning, FutureWarning, RuntimeWarning, UserWarning = _exceptions(
    Warning, "DeprecationWarning", "PendingDeprecationWarning", "FutureWarning", "RuntimeWarning", "UserWarning"
)
