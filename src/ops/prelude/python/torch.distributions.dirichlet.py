from torch.distributions import Dirichlet  # noqa: F401
