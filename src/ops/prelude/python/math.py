"""The rest are tsi's operators."""


def prod(items, *, start=1):
    for item in items:
        start = start * item
    return start
