"""Arguments and samples are not validated, as with `validate_args=False`."""

import math

import torch
import torch.nn.functional as F
from torch.distributions.transforms import (  # noqa: F401
    AffineTransform,
    ExpTransform,
    SigmoidTransform,
    TanhTransform,
    Transform,
)

_LOG_2PI = math.log(2 * math.pi)
_EULER_GAMMA = 0.5772156649015329


def _broadcast(*values):
    given = [value for value in values if isinstance(value, torch.Tensor)]
    like = given[0] if given else torch.empty(0)
    return torch.broadcast_tensors(*[v if isinstance(v, torch.Tensor) else like.new_tensor(v) for v in values])


def _inside_unit_interval(probs):
    eps = torch.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def _sum_last(tensor, count):
    return tensor.sum(list(range(-count, 0))) if count > 0 else tensor


def _check_one_given(*values):
    if len([value for value in values if value is not None]) != 1:
        raise ValueError("the distribution must be given in exactly one of its forms")


class Distribution:
    has_rsample = False

    def __init__(self, batch_shape=(), event_shape=(), validate_args=None):
        super().__init__()
        self.batch_shape = torch.Size(batch_shape)
        self.event_shape = torch.Size(event_shape)

    @staticmethod
    def set_default_validate_args(value):
        pass

    @property
    def stddev(self):
        return self.variance.sqrt()

    def _extended_shape(self, sample_shape=()):
        return list(sample_shape) + list(self.batch_shape) + list(self.event_shape)

    def _uniform(self, sample_shape, like):
        return torch.rand(self._extended_shape(sample_shape), dtype=like.dtype, device=like.device)

    def _normal(self, sample_shape, like):
        return torch.randn(self._extended_shape(sample_shape), dtype=like.dtype, device=like.device)

    def rsample(self, sample_shape=()):
        raise NotImplementedError(f"this way of sampling from {type(self).__name__} is not supported")

    def sample(self, sample_shape=()):
        return self.rsample(sample_shape).detach()

    def sample_n(self, n):
        return self.sample((n,))

    def perplexity(self):
        return self.entropy().exp()


class _LocationScale(Distribution):
    has_rsample = True

    def __init__(self, loc, scale, validate_args=None):
        self.loc, self.scale = _broadcast(loc, scale)
        super().__init__(self.loc.shape)

    @property
    def mean(self):
        return self.loc

    @property
    def mode(self):
        return self.loc

    def _standardized(self, value):
        return (value - self.loc) / self.scale

    def rsample(self, sample_shape=()):
        return self.icdf(_inside_unit_interval(self._uniform(sample_shape, self.loc)))


class Normal(_LocationScale):
    @property
    def stddev(self):
        return self.scale

    @property
    def variance(self):
        return self.scale**2

    def rsample(self, sample_shape=()):
        return self.loc + self._normal(sample_shape, self.loc) * self.scale

    def log_prob(self, value):
        return -0.5 * (self._standardized(value) ** 2 + _LOG_2PI) - self.scale.log()

    def cdf(self, value):
        return 0.5 + 0.5 * torch.erf(self._standardized(value) / math.sqrt(2))

    def icdf(self, value):
        return self.loc + math.sqrt(2) * self.scale * torch.erfinv(2 * value - 1)

    def entropy(self):
        return self.scale.log() + 0.5 * (1 + _LOG_2PI)

    def _kl(self, q):
        ratio = self.scale / q.scale
        return 0.5 * (ratio**2 + q._standardized(self.loc) ** 2 - 1) - ratio.log()


class Laplace(_LocationScale):
    @property
    def variance(self):
        return 2 * self.scale**2

    def log_prob(self, value):
        return -self._standardized(value).abs() - (2 * self.scale).log()

    def cdf(self, value):
        z = self._standardized(value)
        return 0.5 - 0.5 * z.sign() * torch.expm1(-z.abs())

    def icdf(self, value):
        centred = value - 0.5
        return self.loc - self.scale * centred.sign() * torch.log1p(-2 * centred.abs())

    def entropy(self):
        return (2 * self.scale).log() + 1

    def _kl(self, q):
        ratio = self.scale / q.scale
        return ratio * self._standardized(q.loc).abs().neg().exp() + q._standardized(self.loc).abs() - ratio.log() - 1


class Gumbel(_LocationScale):
    @property
    def mean(self):
        return self.loc + _EULER_GAMMA * self.scale

    @property
    def variance(self):
        return (math.pi * self.scale) ** 2 / 6

    def log_prob(self, value):
        z = self._standardized(value)
        return -z - (-z).exp() - self.scale.log()

    def cdf(self, value):
        return self._standardized(value).neg().exp().neg().exp()

    def icdf(self, value):
        return self.loc - self.scale * value.log().neg().log()

    def entropy(self):
        return self.scale.log() + (1 + _EULER_GAMMA)


class Uniform(Distribution):
    has_rsample = True

    def __init__(self, low, high, validate_args=None):
        self.low, self.high = _broadcast(low, high)
        super().__init__(self.low.shape)

    @property
    def mean(self):
        return (self.low + self.high) / 2

    @property
    def variance(self):
        return (self.high - self.low) ** 2 / 12

    def rsample(self, sample_shape=()):
        return self.icdf(self._uniform(sample_shape, self.low))

    def log_prob(self, value):
        return torch.where((self.low <= value) & (self.high > value), -self.entropy(), -math.inf)

    def cdf(self, value):
        return ((value - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value):
        return self.low + value * (self.high - self.low)

    def entropy(self):
        return (self.high - self.low).log()


class Exponential(Distribution):
    has_rsample = True

    def __init__(self, rate, validate_args=None):
        self.rate = _broadcast(rate)[0]
        super().__init__(self.rate.shape)

    @property
    def mean(self):
        return 1 / self.rate

    @property
    def variance(self):
        return 1 / self.rate**2

    def rsample(self, sample_shape=()):
        return self.rate.new_empty(self._extended_shape(sample_shape)).exponential_() / self.rate

    def log_prob(self, value):
        return self.rate.log() - self.rate * value

    def cdf(self, value):
        return -torch.expm1(-self.rate * value)

    def icdf(self, value):
        return -torch.log1p(-value) / self.rate

    def entropy(self):
        return 1 - self.rate.log()


class Poisson(Distribution):
    def __init__(self, rate, validate_args=None):
        self.rate = self.mean = self.variance = _broadcast(rate)[0]
        super().__init__(self.rate.shape)

    def sample(self, sample_shape=()):
        return torch.poisson(self.rate.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value):
        rate, value = _broadcast(self.rate, value)
        return torch.xlogy(value, rate) - rate - torch.lgamma(value + 1)


class Gamma(Distribution):
    def __init__(self, concentration, rate, validate_args=None):
        self.concentration, self.rate = _broadcast(concentration, rate)
        super().__init__(self.rate.shape)

    @property
    def mean(self):
        return self.concentration / self.rate

    @property
    def variance(self):
        return self.mean / self.rate

    def log_prob(self, value):
        shape, rate, value = _broadcast(self.concentration, self.rate, value)
        return torch.xlogy(shape, rate) - shape.lgamma() + torch.xlogy(shape - 1, value) - rate * value

    def entropy(self):
        shape = self.concentration
        return shape + shape.lgamma() + (1 - shape) * shape.digamma() - self.rate.log()


class Dirichlet(Distribution):
    def __init__(self, concentration, validate_args=None):
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    @property
    def mean(self):
        return self.concentration / self.concentration.sum(-1, keepdim=True)

    @property
    def variance(self):
        return self.mean * (1 - self.mean) / (self.concentration.sum(-1, keepdim=True) + 1)

    def _log_beta(self):
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self):
        return self.concentration.digamma() - self.concentration.sum(-1, keepdim=True).digamma()

    def log_prob(self, value):
        return torch.xlogy(self.concentration - 1, value).sum(-1) - self._log_beta()

    def entropy(self):
        return self._log_beta() - ((self.concentration - 1) * self._mean_log()).sum(-1)

    def _kl(self, q):
        return q._log_beta() - self._log_beta() + ((self.concentration - q.concentration) * self._mean_log()).sum(-1)


class Beta(Distribution):
    def __init__(self, concentration1, concentration0, validate_args=None):
        self.concentration1, self.concentration0 = _broadcast(concentration1, concentration0)
        self._pair = Dirichlet(torch.stack([self.concentration1, self.concentration0], -1))
        super().__init__(self.concentration1.shape)

    @property
    def mean(self):
        return self._pair.mean[..., 0]

    @property
    def variance(self):
        return self._pair.variance[..., 0]

    def log_prob(self, value):
        return self._pair.log_prob(torch.stack([value, 1 - value], -1))

    def entropy(self):
        return self._pair.entropy()

    def _kl(self, q):
        return self._pair._kl(q._pair)


def _kl_terms(p, q, log_ratio):
    return (p * log_ratio).masked_fill(q == 0, math.inf).masked_fill(p == 0, 0.0)


class Bernoulli(Distribution):
    def __init__(self, probs=None, logits=None, validate_args=None):
        _check_one_given(probs, logits)
        if logits is None:
            self.probs = _broadcast(probs)[0]
            self.logits = torch.logit(_inside_unit_interval(self.probs))
        else:
            self.logits = _broadcast(logits)[0]
            self.probs = torch.sigmoid(self.logits)
        self.mean = self.probs
        super().__init__(self.probs.shape)

    @property
    def variance(self):
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape=()):
        return torch.bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value):
        logits, value = _broadcast(self.logits, value)
        return -F.binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self):
        return -self.log_prob(self.probs)

    def _kl(self, q):
        ones = _kl_terms(self.probs, q.probs, F.logsigmoid(self.logits) - F.logsigmoid(q.logits))
        return ones + _kl_terms(1 - self.probs, 1 - q.probs, F.logsigmoid(-self.logits) - F.logsigmoid(-q.logits))


class Categorical(Distribution):
    def __init__(self, probs=None, logits=None, validate_args=None):
        _check_one_given(probs, logits)
        if logits is None:
            self.probs = probs / probs.sum(-1, keepdim=True)
            self.logits = _inside_unit_interval(self.probs).log()
        else:
            self.logits = logits - logits.logsumexp(-1, keepdim=True)
            self.probs = self.logits.softmax(-1)
        super().__init__(self.probs.shape[:-1])

    @property
    def mode(self):
        return self.probs.argmax(-1)

    def sample(self, sample_shape=()):
        rows = self.probs.detach().reshape(-1, self.probs.size(-1))
        draws = torch.multinomial(rows, math.prod([1] + list(sample_shape)), True)
        return draws.t().reshape(self._extended_shape(sample_shape))

    def log_prob(self, value):
        logits, index = torch.broadcast_tensors(self.logits, value.long().unsqueeze(-1))
        return logits.gather(-1, index[..., :1]).squeeze(-1)

    def entropy(self):
        return -(self.probs * self.logits.clamp(min=torch.finfo(self.logits.dtype).min)).sum(-1)

    def _kl(self, q):
        return _kl_terms(self.probs, q.probs, self.logits - q.logits).sum(-1)


class OneHotCategorical(Distribution):
    def __init__(self, probs=None, logits=None, validate_args=None):
        self._index = Categorical(probs, logits)
        self.probs = self.mean = self._index.probs
        self.logits = self._index.logits
        super().__init__(self.probs.shape[:-1], self.probs.shape[-1:])

    @property
    def mode(self):
        return F.one_hot(self._index.mode, self.probs.size(-1)).to(self.probs.dtype)

    @property
    def variance(self):
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape=()):
        return F.one_hot(self._index.sample(sample_shape), self.probs.size(-1)).to(self.probs.dtype)

    def log_prob(self, value):
        return self._index.log_prob(value.argmax(-1))

    def entropy(self):
        return self._index.entropy()

    def _kl(self, q):
        return self._index._kl(q._index)


class MultivariateNormal(Distribution):
    has_rsample = True

    def __init__(self, loc, covariance_matrix=None, precision_matrix=None, scale_tril=None, validate_args=None):
        _check_one_given(covariance_matrix, precision_matrix, scale_tril)
        if precision_matrix is not None:
            covariance_matrix = torch.linalg.inv(precision_matrix)
        self._factor = torch.linalg.cholesky(covariance_matrix) if scale_tril is None else scale_tril
        self.loc = self.mean = self.mode = _broadcast(loc, self._factor[..., 0])[0]
        super().__init__(self.loc.shape[:-1], self.loc.shape[-1:])

    @property
    def scale_tril(self):
        return self._factor.expand(list(self.loc.shape) + [-1])

    @property
    def covariance_matrix(self):
        return self.scale_tril @ self.scale_tril.mT

    @property
    def precision_matrix(self):
        return torch.cholesky_inverse(self.scale_tril)

    @property
    def variance(self):
        return self.scale_tril.square().sum(-1)

    def _log_scale(self):
        return self.scale_tril.diagonal(0, -2, -1).log().sum(-1)

    def _whitened_square(self, columns):
        return torch.linalg.solve_triangular(self._factor, columns, upper=False).square().sum((-2, -1))

    def rsample(self, sample_shape=()):
        return self.loc + (self._factor @ self._normal(sample_shape, self.loc).unsqueeze(-1)).squeeze(-1)

    def log_prob(self, value):
        distance = self._whitened_square((value - self.loc).unsqueeze(-1))
        return -0.5 * (distance + self.loc.size(-1) * _LOG_2PI) - self._log_scale()

    def entropy(self):
        return self._log_scale() + 0.5 * self.loc.size(-1) * (1 + _LOG_2PI)

    def _kl(self, q):
        spread = q._whitened_square(self._factor) + q._whitened_square((self.loc - q.loc).unsqueeze(-1))
        return 0.5 * (spread - self.loc.size(-1)) + q._log_scale() - self._log_scale()


class Independent(Distribution):
    def __init__(self, base_distribution, reinterpreted_batch_ndims, validate_args=None):
        self.base_dist = base_distribution
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        self.has_rsample = base_distribution.has_rsample
        shape = base_distribution._extended_shape()
        kept = len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        super().__init__(shape[:kept], shape[kept:])

    @property
    def mean(self):
        return self.base_dist.mean

    @property
    def mode(self):
        return self.base_dist.mode

    @property
    def variance(self):
        return self.base_dist.variance

    def sample(self, sample_shape=()):
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape=()):
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value):
        return _sum_last(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self):
        return _sum_last(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def _kl(self, q):
        if self.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
            raise NotImplementedError("kl_divergence: the events have different numbers of dimensions")
        return _sum_last(kl_divergence(self.base_dist, q.base_dist), self.reinterpreted_batch_ndims)


class MixtureSameFamily(Distribution):
    def __init__(self, mixture_distribution, component_distribution, validate_args=None):
        self.mixture_distribution = mixture_distribution
        self.component_distribution = component_distribution
        super().__init__(component_distribution.batch_shape[:-1], component_distribution.event_shape)
        self._axis = -1 - len(self.event_shape)

    def _over_events(self, tensor):
        return tensor.reshape(list(tensor.shape) + [1] * len(self.event_shape))

    def _average(self, values):
        return (self._over_events(self.mixture_distribution.probs) * values).sum(self._axis)

    @property
    def mean(self):
        return self._average(self.component_distribution.mean)

    @property
    def variance(self):
        parts = self.component_distribution
        return self._average(parts.variance + (parts.mean - self.mean.unsqueeze(self._axis)) ** 2)

    def sample(self, sample_shape=()):
        weights = self.mixture_distribution.probs.expand(list(self.batch_shape) + [-1])
        chosen = self._over_events(Categorical(weights).sample(sample_shape).unsqueeze(-1))
        draws = self.component_distribution.sample(sample_shape)
        return torch.take_along_dim(draws, chosen, self._axis).squeeze(self._axis)

    def log_prob(self, x):
        parts = self.component_distribution.log_prob(x.unsqueeze(self._axis))
        return (parts + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)


class TransformedDistribution(Distribution):
    def __init__(self, base_distribution, transforms, validate_args=None):
        self.base_dist = base_distribution
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        self.has_rsample = base_distribution.has_rsample
        super().__init__(base_distribution.batch_shape, base_distribution.event_shape)

    def _transformed(self, x):
        for transform in self.transforms:
            x = transform(x)
        return x

    def sample(self, sample_shape=()):
        with torch.no_grad():
            return self._transformed(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape=()):
        return self._transformed(self.base_dist.rsample(sample_shape))

    def log_prob(self, value):
        stretches = []
        for transform in reversed(self.transforms):
            if getattr(getattr(transform, "domain", None), "event_dim", 0) != 0:
                raise NotImplementedError("TransformedDistribution: a transform must act on single elements")
            source = transform.inv(value)
            stretches.append(_sum_last(transform.log_abs_det_jacobian(source, value), len(self.event_shape)))
            value = source
        return self.base_dist.log_prob(value) - sum(stretches)


class LogNormal(TransformedDistribution):
    def __init__(self, loc, scale, validate_args=None):
        super().__init__(Normal(loc, scale), ExpTransform())
        self.loc, self.scale = self.base_dist.loc, self.base_dist.scale

    @property
    def mean(self):
        return (self.loc + self.scale**2 / 2).exp()

    @property
    def variance(self):
        return torch.expm1(self.scale**2) * self.mean**2

    def entropy(self):
        return self.base_dist.entropy() + self.loc

    def _kl(self, q):
        return self.base_dist._kl(q.base_dist)


_COMPARABLE = [Normal, LogNormal, Laplace, MultivariateNormal, Independent]
_COMPARABLE += [Bernoulli, Categorical, OneHotCategorical, Beta, Dirichlet]


def kl_divergence(p, q):
    for kind in _COMPARABLE:
        if isinstance(p, kind) and isinstance(q, kind):
            return p._kl(q)
    raise NotImplementedError(f"kl_divergence from {type(p).__name__} to {type(q).__name__} is not supported")
