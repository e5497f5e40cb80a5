import math

import torch
import torch.nn.functional as F


class Transform:
    """A one-to-one function of each element."""

    def __init__(self, cache_size=0):
        super().__init__()
        self._cache_size = cache_size
        self._last = None

    def __call__(self, x):
        y = self._call(x)
        if self._cache_size:
            self._last = (x, y)
        return y

    def inv(self, y):
        return self._last[0] if self._last is not None and y is self._last[1] else self._inverse(y)


class ExpTransform(Transform):
    def _call(self, x):
        return x.exp()

    def _inverse(self, y):
        return y.log()

    def log_abs_det_jacobian(self, x, y):
        return x


class SigmoidTransform(Transform):
    def _call(self, x):
        limits = torch.finfo(x.dtype)
        return torch.sigmoid(x).clamp(limits.tiny, 1.0 - limits.eps)

    def _inverse(self, y):
        limits = torch.finfo(y.dtype)
        return torch.logit(y.clamp(limits.tiny, 1.0 - limits.eps))

    def log_abs_det_jacobian(self, x, y):
        return -F.softplus(-x) - F.softplus(x)


class TanhTransform(Transform):
    def _call(self, x):
        return x.tanh()

    def _inverse(self, y):
        return torch.atanh(y)

    def log_abs_det_jacobian(self, x, y):
        return math.log(4.0) - 2.0 * (x + F.softplus(-2.0 * x))


class AffineTransform(Transform):
    def __init__(self, loc, scale, event_dim=0, cache_size=0):
        if event_dim != 0:
            raise NotImplementedError("AffineTransform: event_dim must be 0")
        super().__init__(cache_size)
        self.loc = loc
        self.scale = scale

    def _call(self, x):
        return self.loc + self.scale * x

    def _inverse(self, y):
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x, y):
        return (torch.zeros_like(x) + self.scale).abs().log()
