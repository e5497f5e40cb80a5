# ruff: noqa: F401
"""Only `ops`: the models and transforms must be scripted or exported."""

import torchvision.ops
