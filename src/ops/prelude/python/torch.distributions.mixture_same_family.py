from torch.distributions import MixtureSameFamily  # noqa: F401
