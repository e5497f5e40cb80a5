from types import SimpleNamespace as Namespace  # noqa: F401
