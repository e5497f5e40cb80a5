from torch.distributions import Bernoulli  # noqa: F401
