from torch.distributions import Gamma  # noqa: F401
