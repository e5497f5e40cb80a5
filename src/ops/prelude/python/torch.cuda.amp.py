import torch


def autocast(enabled=True, dtype=None, cache_enabled=None):
    return torch.autocast("cuda", dtype, enabled)
