# torch.nn.init: fills a tensor in place, and returns it.


def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return tensor.zero_()


def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor:
    return tensor.uniform_(a, b)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    return tensor.normal_(mean, std)


def _xavier_deviation(name: str, weight: Tensor, gain: float) -> float:
    _require_rank_at_least(name, weight, 2)
    fans = (weight.size(0) + weight.size(1)) * _size_product(weight.shape[2:])
    return gain * math.sqrt(2 / fans)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    bound = math.sqrt(3.0) * _xavier_deviation("xavier_uniform_", tensor, gain)
    return tensor.uniform_(-bound, bound)


def xavier_normal_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    return tensor.normal_(0.0, _xavier_deviation("xavier_normal_", tensor, gain))
