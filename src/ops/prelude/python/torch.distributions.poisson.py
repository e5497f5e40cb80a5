from torch.distributions import Poisson  # noqa: F401
