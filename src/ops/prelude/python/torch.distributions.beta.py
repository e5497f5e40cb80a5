from torch.distributions import Beta  # noqa: F401
