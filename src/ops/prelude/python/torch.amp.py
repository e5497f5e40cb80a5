from torch import autocast  # noqa: F401
