"""A random initialiser leaves an uninitialised tensor alone, since the checkpoint overwrites it."""

import math

import _tsi
import torch


def _is_skipped(tensor):
    """A draw only marks an uninitialised tensor as random."""
    return _tsi.is_uninitialized(tensor) and tensor.normal_() is tensor


def calculate_gain(nonlinearity, param=None):
    if nonlinearity == "leaky_relu":
        return math.sqrt(2.0 / (1 + (0.01 if param is None else param) ** 2))
    gains = {"linear": 1, "sigmoid": 1, "tanh": 5.0 / 3, "relu": math.sqrt(2.0), "selu": 0.75}
    if nonlinearity in gains:
        return gains[nonlinearity]
    if nonlinearity in [f"{kind}{n}d" for kind in ("conv", "conv_transpose") for n in (1, 2, 3)]:
        return 1
    raise ValueError(f"no gain is known for '{nonlinearity}'")


def _calculate_fan_in_and_fan_out(tensor):
    shape = list(tensor.shape)
    if len(shape) < 2:
        raise ValueError("fan in and fan out need a tensor of at least 2 dimensions")
    field = 1
    for size in shape[2:]:
        field *= size
    return shape[1] * field, shape[0] * field


def _calculate_correct_fan(tensor, mode):
    return _calculate_fan_in_and_fan_out(tensor)[["fan_in", "fan_out"].index(mode.lower())]


def constant_(tensor, val):
    tensor.data.fill_(val)
    return tensor


def zeros_(tensor):
    return constant_(tensor, 0)


def ones_(tensor):
    return constant_(tensor, 1)


def eye_(tensor):
    rows, columns = tensor.shape
    tensor.data.copy_(torch.eye(rows, columns))
    return tensor


def dirac_(tensor, groups=1):
    per_group = tensor.size(0) // groups
    centre = tuple([size // 2 for size in tensor.shape[2:]])
    zeros_(tensor)
    for group in range(groups):
        for channel in range(min(per_group, tensor.size(1))):
            tensor.data[(group * per_group + channel, channel) + centre] = 1
    return tensor


def uniform_(tensor, a=0.0, b=1.0, generator=None):
    if not _is_skipped(tensor):
        tensor.data.uniform_(a, b)
    return tensor


def normal_(tensor, mean=0.0, std=1.0, generator=None):
    if not _is_skipped(tensor):
        tensor.data.normal_(mean, std)
    return tensor


def trunc_normal_(tensor, mean=0.0, std=1.0, a=-2.0, b=2.0, generator=None):
    if not _is_skipped(tensor):
        scale = std * math.sqrt(2.0)
        draws = tensor.data.uniform_(math.erf((a - mean) / scale), math.erf((b - mean) / scale))
        draws.copy_((torch.erfinv(draws) * scale + mean).clamp(a, b))
    return tensor


def _uniform_by_fan(tensor, fan, gain=1.0):
    bound = gain / math.sqrt(fan) if fan > 0 else 0.0
    return uniform_(tensor, -bound, bound)


def xavier_uniform_(tensor, gain=1.0, generator=None):
    return _uniform_by_fan(tensor, sum(_calculate_fan_in_and_fan_out(tensor)) / 6, gain)


def xavier_normal_(tensor, gain=1.0, generator=None):
    return normal_(tensor, 0.0, gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor))))


def kaiming_uniform_(tensor, a=0, mode="fan_in", nonlinearity="leaky_relu", generator=None):
    return _uniform_by_fan(tensor, _calculate_correct_fan(tensor, mode) / 3, calculate_gain(nonlinearity, a))


def kaiming_normal_(tensor, a=0, mode="fan_in", nonlinearity="leaky_relu", generator=None):
    fan = max(_calculate_correct_fan(tensor, mode), 1)
    return normal_(tensor, 0.0, calculate_gain(nonlinearity, a) / math.sqrt(fan))


def orthogonal_(tensor, gain=1, generator=None):
    if not _is_skipped(tensor) and tensor.numel() > 0:
        rows = tensor.size(0)
        columns = tensor.numel() // rows
        q, r = torch.linalg.qr(torch.randn(max(rows, columns), min(rows, columns), dtype=tensor.dtype))
        q = q * r.diagonal().sign() * gain
        tensor.data.copy_((q.t() if rows < columns else q).reshape(tensor.shape))
    return tensor


def sparse_(tensor, sparsity, std=0.01, generator=None):
    if not _is_skipped(tensor):
        ranks = torch.rand(tensor.shape).argsort(0)
        tensor.data.normal_(0.0, std).masked_fill_(ranks < math.ceil(sparsity * tensor.size(0)), 0)
    return tensor


constant, eye, dirac, uniform, normal = constant_, eye_, dirac_, uniform_, normal_
xavier_uniform, xavier_normal, orthogonal, sparse = xavier_uniform_, xavier_normal_, orthogonal_, sparse_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_
_no_grad_normal_, _no_grad_uniform_, _no_grad_trunc_normal_ = normal_, uniform_, trunc_normal_
