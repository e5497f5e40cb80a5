"""Each that ends gives a list."""

import builtins

import _tsi


class _EndlessView(builtins._View):
    _is_endless = True

    def __init__(self, item_at):
        self._item_at = item_at

    def __len__(self):
        return 2**62

    def _item(self, position):
        return self._item_at(position)


class _Endless:
    def __init__(self, item_at):
        self._item_at, self._position = item_at, 0

    def _start(self):
        if self._position is None:
            _tsi.refuse("an endless iterator cannot be used again after a loop over it")
        return self._position

    def __iter__(self):
        start, self._position = self._start(), None
        return _EndlessView(lambda position: self._item_at(start + position))

    def __next__(self):
        self._position = self._start() + 1
        return self._item_at(self._position - 1)


def count(start=0, step=1):
    return _Endless(lambda position: start + position * step)


def cycle(items):
    items = list(items)
    return _Endless(lambda position: items[position % len(items)]) if items else []


def chain(*sequences):
    return [item for sequence in sequences for item in sequence]


chain.from_iterable = lambda sequences: chain(*sequences)


def product(*sequences, repeat=1):
    combinations = [()]
    for sequence in [list(sequence) for sequence in sequences] * repeat:
        combinations = [(*earlier, item) for earlier in combinations for item in sequence]
    return combinations


def repeat(item, times=None):
    return _EndlessView(lambda position: item) if times is None else [item] * times


def accumulate(items, func=lambda a, b: a + b, *, initial=None):
    totals = [] if initial is None else [initial]
    for item in items:
        totals.append(func(totals[-1], item) if totals else item)
    return totals


def islice(items, *bounds):
    wanted = slice(*bounds)
    if wanted.stop is not None:
        items = [item for _, item in zip(range(wanted.stop), items, strict=False)]
    return list(items)[wanted]


def _choices(items, length, is_allowed):
    items, chosen = list(items), [()]
    for _ in range(len(items) if length is None else length):
        chosen = [(*earlier, i) for earlier in chosen for i in range(len(items)) if is_allowed(earlier, i)]
    return [tuple([items[i] for i in positions]) for positions in chosen]


def combinations(items, r):
    return _choices(items, r, lambda earlier, i: not earlier or earlier[-1] < i)


def combinations_with_replacement(items, r):
    return _choices(items, r, lambda earlier, i: not earlier or earlier[-1] <= i)


def permutations(items, r=None):
    return _choices(items, r, lambda earlier, i: i not in earlier)


def zip_longest(*sequences, fillvalue=None):
    lists = [list(sequence) for sequence in sequences]
    longest = max([len(items) for items in lists], default=0)
    return [tuple([items[i] if i < len(items) else fillvalue for items in lists]) for i in range(longest)]


def starmap(function, items):
    return [function(*arguments) for arguments in items]


def filterfalse(function, items):
    return [item for item in items if not (item if function is None else function(item))]


def compress(items, selectors):
    return [item for item, is_kept in zip(items, selectors, strict=False) if is_kept]


def groupby(items, key=None):
    groups = []
    for item in items:
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return groups


def tee(items, n=2):
    items = list(items)
    return tuple([list(items) for _ in range(n)])


def pairwise(items):
    items = list(items)
    return list(zip(items, items[1:], strict=False))
