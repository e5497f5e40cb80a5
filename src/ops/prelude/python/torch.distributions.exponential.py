from torch.distributions import Exponential  # noqa: F401
