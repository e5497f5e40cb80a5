# Derivatives of the primitives that work along dimensions.


# A reduction's result with its dimensions kept, so that it broadcasts against the input.
def _with_dims_kept(reduced: Tensor, rank: int, dims: List[int]) -> Tensor:
    if reduced.dim() == rank or reduced.dim() == 0:
        return reduced
    for dim in sorted([prim.wrap_dim(dim, rank) for dim in dims]):
        reduced = reduced.unsqueeze(dim)
    return reduced


def _d_reduce_sum_self(grad: Tensor, self_like: Tensor, dims: List[int]) -> Tensor:
    return _with_dims_kept(grad, self_like.dim(), dims).expand(self_like.shape)


# Each factor gets the product of the others, which a division would not give at zero.
def _d_reduce_prod_self(grad: Tensor, self: Tensor, dims: List[int]) -> Tensor:
    is_zero = self == 0
    safe = torch.where(is_zero, 1.0, self)
    zeros = torch.where(is_zero, self, 1.0)
    alone = prim.reduce(is_zero.long(), "sum", dims, True) == 1
    others = prim.reduce(safe, "prod", dims, True) / safe
    others = others * torch.where(is_zero, alone.to(self.dtype), prim.reduce(zeros, "prod", dims, True))
    return _with_dims_kept(grad, self.dim(), dims) * others


# Of a maximum or minimum. All that reach it get the same.
def _d_reduce_self(grad: Tensor, self: Tensor, dims: List[int], output: Tensor) -> Tensor:
    reached = (self == _with_dims_kept(output, self.dim(), dims)) | self.isnan()
    return _with_dims_kept(grad, self.dim(), dims) / prim.reduce(reached.long(), "sum", dims, True) * reached


def _d_reduce_index_self(grad: Tensor, total: Tensor, dim: int, indices: Tensor) -> None:
    if grad.dim() < total.dim():
        grad, indices = grad.unsqueeze(dim), indices.unsqueeze(dim)
    prim.scatter_(total, dim, indices, grad, "sum")


def _d_scan_index_self(grad: Tensor, total: Tensor, dim: int, indices: Tensor) -> None:
    prim.scatter_(total, dim, indices, grad, "sum")


def _d_sort_self(grad: Tensor, total: Tensor, dim: int, indices: Tensor) -> None:
    prim.scatter_(total, dim, indices, grad, "sum")


def _scanned_backwards(x: Tensor, combine: str, dim: int) -> Tensor:
    return prim.scan(x.flip([dim]), combine, dim).flip([dim])


def _d_scan_sum_self(grad: Tensor, dim: int) -> Tensor:
    return _scanned_backwards(grad, "sum", dim)


# The first zero of a row gets the products that there would be without it.
def _d_scan_prod_self(grad: Tensor, self: Tensor, dim: int, output: Tensor) -> Tensor:
    is_zero = self == 0
    is_first = is_zero & (is_zero.cumsum(dim) == 1)
    without = prim.scan(torch.where(is_first, 1.0, self), "prod", dim)
    usual = _scanned_backwards(grad * output, "sum", dim) / torch.where(is_zero, 1.0, self)
    return torch.where(is_first, _scanned_backwards(grad * without, "sum", dim), usual)


# In logarithms, so the positive and the negative gradients go apart.
def _d_scan_logsumexp_self(grad: Tensor, self: Tensor, dim: int, output: Tensor) -> Tensor:
    return _spread_in_logarithms(grad, self, dim, output) - _spread_in_logarithms(-grad, self, dim, output)


def _spread_in_logarithms(grad: Tensor, input: Tensor, dim: int, output: Tensor) -> Tensor:
    logarithm = torch.where(grad > 0, torch.where(grad > 0, grad, 1.0).log(), torch.finfo(grad.dtype).min)
    return (_scanned_backwards(logarithm - output, "logsumexp", dim) + input).exp()


def _d_softmax_self(grad: Tensor, dim: int, log: bool, output: Tensor) -> Tensor:
    grad, output = _working(grad), _working(output)
    if log:
        return grad - output.exp() * prim.reduce(grad, "sum", [dim], True)
    return output * (grad - prim.reduce(grad * output, "sum", [dim], True))


def _d_normalize_self(grad: Tensor, self: Tensor, weight: Optional[Tensor], eps: float, centre: bool) -> Tensor:
    x = _working(self)
    slope = _working(grad) if weight is None else _working(grad) * weight
    if centre:
        x = x - x.mean(-1, True)
        slope = slope - slope.mean(-1, True)
    scale = ((x * x).mean(-1, True) + eps).rsqrt()
    return (slope - x * (scale * scale * (slope * x).mean(-1, True))) * scale


def _d_normalize_weight(grad: Tensor, self: Tensor, eps: float, centre: bool) -> Tensor:
    return _working(grad) * prim.normalize(_working(self), None, None, eps, centre)


def _d_normalize_bias(grad: Tensor) -> Tensor:
    return grad


# The rest are declared by composites.
def _d_logsumexp_self(grad: Tensor, self: Tensor, dims: List[int], output: Tensor) -> Tensor:
    return _with_dims_kept(grad, self.dim(), dims) * (self - _with_dims_kept(output, self.dim(), dims)).exp()


def _d_median_self(grad: Tensor, self: Tensor, output: Tensor) -> Tensor:
    reached = (self == output) | (self.isnan() & output.isnan())
    return torch.where(reached, grad / reached.sum(), 0.0)


# Dividing by this gives 0, and so does any derivative of the quotient.
def _infinite_if_zero(divisor: Tensor) -> Tensor:
    return torch.where(divisor == 0, math.inf, divisor)


def _d_root_square(grad: Tensor, output: Tensor) -> Tensor:
    return grad / (_infinite_if_zero(output) * 2)


def _d_norm_x(grad: Tensor, x: Tensor, p: float, dims: List[int], output: Tensor) -> Tensor:
    if p == 0.0 or x.numel() == 0:
        return _no_slope(x)
    if abs(p) == math.inf:
        return _d_reduce_self(grad, x.abs(), dims, output) * x.sign()
    grad, norms = _with_dims_kept(grad, x.dim(), dims), _with_dims_kept(output, x.dim(), dims)
    if p == 1.0:
        return grad * x.sign()
    if p == 2.0:
        return grad * (x / _infinite_if_zero(norms))
    is_flat = (x == 0) | (norms == 0)
    ratios = torch.where(is_flat, 1.0, x.abs() / _infinite_if_zero(norms))
    return grad * torch.where(is_flat, 0.0, x.sign() * ratios.pow(p - 1))
