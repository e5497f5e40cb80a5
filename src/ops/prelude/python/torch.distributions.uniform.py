from torch.distributions import Uniform  # noqa: F401
