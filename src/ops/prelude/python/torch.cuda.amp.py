import torch
from torch.amp import custom_bwd, custom_fwd  # noqa: F401


def autocast(enabled=True, dtype=None, cache_enabled=None):
    return torch.autocast("cuda", dtype, enabled)
