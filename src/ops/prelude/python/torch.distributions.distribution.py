from torch.distributions import Distribution  # noqa: F401
