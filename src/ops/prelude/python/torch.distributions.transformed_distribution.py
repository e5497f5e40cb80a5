from torch.distributions import TransformedDistribution  # noqa: F401
