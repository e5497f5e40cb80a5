from torch.jit import export as wrap  # noqa: F401
