from torch.distributions import LogNormal  # noqa: F401
