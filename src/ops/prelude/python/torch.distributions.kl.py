from torch.distributions import kl_divergence  # noqa: F401
