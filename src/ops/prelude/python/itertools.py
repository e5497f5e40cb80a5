def count(start=0, step=1):
    while True:
        number, start = start, start + step
        yield number


def cycle(items):
    seen = list(items)
    position = 0
    while len(seen) > 0:
        position += 1
        yield seen[(position - 1) % len(seen)]


def _chain_from_iterable(iterables):
    for iterable in iterables:
        yield from iterable


def chain(*iterables):
    return _chain_from_iterable(iterables)


chain.from_iterable = _chain_from_iterable


def product(*sequences, repeat=1):
    combinations = [()]
    for sequence in [list(sequence) for sequence in sequences] * repeat:
        combinations = [(*earlier, item) for earlier in combinations for item in sequence]
    return iter(combinations)


def repeat(item, times=None):
    return (item for _ in (count() if times is None else range(times)))


def accumulate(items, func=lambda a, b: a + b, *, initial=None):
    total = initial
    if initial is not None:
        yield initial
    for item in items:
        total = item if total is None else func(total, item)
        yield total


def islice(items, *bounds):
    wanted = slice(*bounds)
    start, step = wanted.start or 0, wanted.step or 1
    if wanted.stop == 0:
        return
    for position, item in enumerate(items):
        if position >= start and (position - start) % step == 0:
            yield item
        if position + 1 == wanted.stop:
            return


def takewhile(function, items):
    for item in items:
        if not function(item):
            return
        yield item


def dropwhile(function, items):
    is_dropping = True
    for item in items:
        is_dropping = is_dropping and bool(function(item))
        if not is_dropping:
            yield item


def _choices(items, length, is_allowed):
    items, chosen = list(items), [()]
    for _ in range(len(items) if length is None else length):
        chosen = [(*earlier, i) for earlier in chosen for i in range(len(items)) if is_allowed(earlier, i)]
    return (tuple([items[i] for i in positions]) for positions in chosen)


def combinations(items, r):
    return _choices(items, r, lambda earlier, i: not earlier or earlier[-1] < i)


def combinations_with_replacement(items, r):
    return _choices(items, r, lambda earlier, i: not earlier or earlier[-1] <= i)


def permutations(items, r=None):
    return _choices(items, r, lambda earlier, i: i not in earlier)


def zip_longest(*sequences, fillvalue=None):
    lists = [list(sequence) for sequence in sequences]
    longest = max([len(items) for items in lists], default=0)
    return (tuple([items[i] if i < len(items) else fillvalue for items in lists]) for i in range(longest))


def starmap(function, items):
    return (function(*arguments) for arguments in items)


def filterfalse(function, items):
    return (item for item in items if not (item if function is None else function(item)))


def compress(items, selectors):
    return (item for item, is_kept in zip(items, selectors, strict=False) if is_kept)


def groupby(items, key=None):
    groups = []
    for item in items:
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return ((label, iter(group)) for label, group in groups)


def tee(items, n=2):
    items = list(items)
    return tuple([iter(items) for _ in range(n)])


def pairwise(items):
    items = list(items)
    return zip(items, items[1:], strict=False)
