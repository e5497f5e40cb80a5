from torch.distributions import Gumbel  # noqa: F401
