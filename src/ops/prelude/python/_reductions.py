"""The built-in functions that use up an iterable."""

from builtins import _missing, _op

import _tsi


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
    if len(items) == 2 and key is None and _tsi.class_of(items[0]) is int and _tsi.class_of(items[1]) is int:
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
