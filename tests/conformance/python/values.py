"""Numbers, strings and containers with Python's meaning, where they depend on the data."""

import functools
import itertools
import math
from collections import OrderedDict, defaultdict

import torch

SQUARES = {str(i): i * i for i in range(200)}
PRIMES = [n for n in range(2, 300) if all(n % d for d in range(2, n))]
LOG = []


def powers(i):
    return 2**i, 10**-i, (-2) ** i, i**0.5 if i >= 0 else None


def short_circuits(n, text):
    return n or "none", n and text, text or n or None, not text, [n] * bool(n) or [-1]


def changes_type(n):
    value = None
    for i in range(n):
        value = i if value is None else str(value) if i % 2 else [i]
    return value, isinstance(value, str), type(value) is list


def mixed_numbers(xs):
    totals = [0]
    for x in xs:
        totals.append(totals[-1] + x / 2 if x % 2 else x)
    totals[0] = True
    return totals, max(totals), sum(totals)


def aliases(n):
    a = []
    b = a
    rows = [a, [9]]
    for i in range(n):
        (a if i % 2 else rows[i % 3 % 2]).append(i)
    b.append(-1)
    return a, b, rows, a is b, rows[1] is a


def grouped(words):
    groups, counts = {}, defaultdict(int)
    for word in words:
        groups.setdefault(len(word), []).append(word.upper())
        counts[word[0]] += 1
    return sorted(groups.items()), dict(counts)


def buckets(xs, n):
    rows = [[] for _ in range(n)]
    for x in xs:
        rows[x % n].append(torch.tensor(float(x)))
    return [torch.stack(row).sum().item() if row else None for row in rows]


def sets(xs):
    seen, repeated = set(), []
    for x in xs:
        if x in seen:
            repeated.append(x)
        seen.add(x)
    return repeated, sorted(seen & {1, 2, 3}), len(seen), sorted({x % 3 for x in xs})


def tables(i):
    LOG.append(i)
    return SQUARES.get(str(i), -1), PRIMES[i % 60], i in PRIMES, sum(p for p in PRIMES if p < i), LOG.pop()


def written_table(i):
    own = list(PRIMES)
    own[i] = 0.5
    return own[:4], PRIMES[:4]


def ordering(words):
    by_length = sorted(words, key=len, reverse=True)
    return by_length, min(words, key=lambda word: word[::-1]), list(map(str.upper, filter(None, words)))


def unpacking(xs):
    first, *middle, last = xs
    pairs = list(zip(xs, xs[1:], strict=False))
    lefts, rights = zip(*pairs, strict=True)
    return first, middle, last, lefts, rights, {**dict(pairs), 0: 0}


def spread(xs):
    def describe(a, b=10, *rest, scale=1):
        return (a + b + sum(rest)) * scale, len(rest)

    return describe(*xs), describe(1, *xs, scale=2)


def closures(n):
    count = 0

    def bump(step=1):
        nonlocal count
        count += step
        return count

    adders = [functools.partial(bump, step) for step in (1, 2)]
    for i in range(n):
        adders[i % 2]()
    return count, functools.reduce(lambda a, b: a * b, range(1, n + 1), 1)


def generators(n):
    def evens(limit):
        for i in range(limit):
            if i % 2 == 0:
                yield i
        yield from (-1, -2)

    return list(evens(n)), next(iter(evens(n))), list(itertools.chain(range(n), [7]))


def loops(xs):
    for x in xs:
        if x < 0:
            found = x
            break
        if x == 0:
            continue
    else:
        found = "nothing"
    while (size := len(xs)) > 2:
        xs = xs[1:]
    return found, size


def unset(n):
    if n > 0:
        value = n
    return value


def caught(key):
    try:
        scale = {"a": 1}["b"]
    except KeyError:
        scale = 3
    finally:
        suffix = "!"
    cache = OrderedDict(x=1, y=2)
    cache[key] = scale
    return f"{key!r:>6}{suffix}{scale:03d}", list(cache.items()), "%s=%d" % (key, scale)  # noqa: UP031


def rounding(x):
    return round(x), round(x, 1), math.floor(x), int(x), x // 2, divmod(int(x), 3), max(1, x), abs(x)


def division(a, b):
    return a / b


def listed(x):
    return [sum(row) for row in x.tolist()], [a * b for a, b in x.tolist()]


def shapes(x):
    *outer, width = x.shape
    index = (0,) * len(outer)
    return x.view(*outer, 1, width).shape, x[index], x.reshape(-1, *x.shape[1:]).shape, x.shape == (2, 3)


def last_of_empty(n):
    rows = {"kept": []}
    for i in range(n):
        for row in list(rows.values()):
            row.append(row[-1] + 0.5 if row else i)
    return rows


@torch.jit.script
def scripted(i: int, flag: bool):
    return 2**i, flag or i > 1, torch.jit.is_scripting()


def calls_scripted(i):
    return scripted(i, False), 2**i, torch.jit.is_scripting()


def set_order(xs):
    return list({3, 1, 2}), list(set(xs)), list({9, 2, 16})


def open_tuples(x):
    return str(tuple(x.shape)), f"{x.shape}", repr(tuple(x.shape[:1]))
