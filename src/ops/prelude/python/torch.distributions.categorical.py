from torch.distributions import Categorical  # noqa: F401
