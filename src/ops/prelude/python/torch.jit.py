"""Only a function can be scripted. A module or a class keeps Python's meaning."""

from _tsi import is_scripting, script  # noqa: F401


def export(function=None, **options):
    return export if function is None or isinstance(function, bool) else function


ignore = unused = script_if_tracing = script_method = interface = export


def is_tracing():
    return False


def annotate(kind, value):
    return value


def fork(function, *args, **kwargs):
    """It runs at once, and its future is its result."""
    return function(*args, **kwargs)


def wait(future):
    return future
