"""Generators and iterators are lazy, and are used up."""

# ruff: noqa: B905

import contextlib
import itertools

import torch


def numbers(log, n):
    for i in range(n):
        log.append(i)
        yield i
    log.append(-1)


def interleaved(n):
    log = []
    for i in numbers(log, n):
        if i == 3:
            break
        log.append(10 * i)
    return log


def used_up(xs):
    iterators = (x for x in xs), map(abs, xs), filter(None, xs), zip(xs, xs), enumerate(xs), reversed(xs), iter(xs)
    return [(len(list(iterator)), len(list(iterator))) for iterator in iterators]


def short_circuit(xs):
    return any(xs[i] > 2 for i in range(100)), next((x for x in xs if x > 1), -1), all(6 // x > 2 for x in xs)


def fibonacci():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


def endless(limit):
    for number in fibonacci():
        if number > limit:
            return number, list(itertools.islice(fibonacci(), 2, 9, 2))


def resumed(limit):
    generator = fibonacci()
    first = next(generator), next(generator)
    for number in generator:
        if number > limit:
            break
    return first, number, next(generator)


def stages(n):
    yield 1
    if n > 1:
        yield 2
        yield from [3, 4]
    else:
        yield 5
    try:
        yield 6
    except ValueError:
        yield 7


def pulled(n):
    generator = stages(n)
    return [next(generator, 0) for _ in range(6)]


def pairs(xs):
    cursor, generator = iter(xs), (x for x in [1, 2, 3, 4, 5])
    return list(zip(cursor, cursor)), list(zip(generator, generator))


def zipped(xs):
    counted = [a * b for a, b in zip(xs, itertools.count(1))]
    repeated = [a + b for a, b in zip(itertools.repeat(2), xs)]
    mirrored = [i + a - b for i, (a, b) in enumerate(zip(xs, reversed(xs)), 1)]
    return counted, repeated, mirrored, [a * b for a, b in zip(xs, (x + 1 for x in xs))]


def skipping(xs):
    cursor, kept = iter(xs), []
    for x in cursor:
        kept.append(x + next(cursor, 100) if x == 1 else x)
    return kept


def windows(xs):
    window = []
    for x in xs:
        window.append(x)
        if len(window) == 2:
            yield window
            window.clear()


def reused_buffer(xs):
    return [sum(window) for window in windows(xs)]


def late_binding(n):
    scale = 1
    scaled = (scale * i for i in range(n))
    scale = 3
    return sum(scaled), any((last := i) > 1 for i in range(n + 1)), last


def guarded():
    try:
        yield 1
    except KeyError:
        yield 2


def passing_through():
    seen = []
    try:
        for item in guarded():
            seen.append(item)
            raise KeyError(item)
    except KeyError:
        seen.append(0)
    return seen


@contextlib.contextmanager
def logged(log):
    log.append("in")
    try:
        yield len(log)
    except IndexError:
        log.append("caught")
    finally:
        log.append("out")


class Quiet:
    def __enter__(self):
        return self

    def __exit__(self, kind, exception, traceback):
        self.seen = str(exception)
        return kind is ValueError


def managers(n):
    log = []
    with logged(log) as length:
        log.append(str(length + n))
    with logged(log):
        raise IndexError
    with contextlib.suppress(KeyError), logged(log):
        raise KeyError
    with Quiet() as quiet:
        raise ValueError("no")
    return log, quiet.seen


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        if self.n == 0:
            raise StopIteration
        self.n -= 1
        return self.n


def protocol():
    countdown = Countdown(4)
    return next(countdown), list(countdown), next(countdown, None)


def halves(n):
    if n <= 1:
        yield n
    else:
        yield from halves(n // 2)
        yield n


def depth(n):
    return 1 + max((depth(part) for part in range(n) if part > n - 3), default=0)


def recursive(n):
    return list(halves(n)), depth(n % 5)


def backwards(x):
    for step in reversed(range(500)):
        x = x * 0.99 + step * 1e-3
    return x


def chunks(x, size):
    for start in range(0, len(x), size):
        yield x[start : start + size]


def chunked(x):
    return torch.stack([chunk.sum() * i for i, chunk in enumerate(chunks(x, 2))])


class Scoped:
    def sum(self):
        return 0

    def sums(self, rows):
        return [sum(row) for row in rows]


def class_scope(n):
    return Scoped().sums([[n, 1], [2, 3]]), round(n * 25, -1), round(-n * 25, -1)
