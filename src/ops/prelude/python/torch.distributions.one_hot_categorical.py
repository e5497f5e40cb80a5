from torch.distributions import OneHotCategorical  # noqa: F401
