"""Each gives a list, so none may be endless."""

import _tsi


def chain(*sequences):
    return [item for sequence in sequences for item in sequence]


chain.from_iterable = lambda sequences: chain(*sequences)


def product(*sequences, repeat=1):
    combinations = [()]
    for sequence in [list(sequence) for sequence in sequences] * repeat:
        combinations = [(*earlier, item) for earlier in combinations for item in sequence]
    return combinations


def repeat(item, times=None):
    if times is None:
        _tsi.refuse("an endless repeat() is not supported")
    return [item] * times


def accumulate(items, func=lambda a, b: a + b):
    totals = []
    for item in items:
        totals.append(func(totals[-1], item) if totals else item)
    return totals


def islice(items, *bounds):
    return list(items)[slice(*bounds)]


def pairwise(items):
    items = list(items)
    return list(zip(items, items[1:], strict=False))
