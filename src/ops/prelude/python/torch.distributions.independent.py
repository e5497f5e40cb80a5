from torch.distributions import Independent  # noqa: F401
