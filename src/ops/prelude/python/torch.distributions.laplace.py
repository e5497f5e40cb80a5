from torch.distributions import Laplace  # noqa: F401
