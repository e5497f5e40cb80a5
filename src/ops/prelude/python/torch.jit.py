"""Only a function can be scripted. A module or a class keeps Python's meaning."""

from typing import Final  # noqa: F401

from _tsi import is_scripting, script  # noqa: F401
from torch.nn.modules.module import Module


def export(function=None, *examples, **options):
    return export if function is None or isinstance(function, bool) else function


ignore = unused = script_if_tracing = script_method = interface = _overload = _overload_method = export


class ScriptModule(Module):
    def __init__(self, optimize=None):
        super().__init__()


def is_tracing():
    return False


def annotate(kind, value):
    return value


def Attribute(value, kind):
    return value


def _unwrap_optional(value):
    assert value is not None, "Unwrapping null optional"
    return value


def fork(function, *args, **kwargs):
    return _Future(function(*args, **kwargs))


class _Future:
    def __init__(self, result):
        self._result = result

    def wait(self):
        return self._result


wait = _Future.wait
