# Derivatives of matrix products and attention.


def _as_rows(x: Tensor) -> Tensor:
    return x.unsqueeze(0) if x.dim() == 1 else x.flatten(0, -2)


def _summed_outer(left: Tensor, right: Tensor) -> Tensor:
    return left.t() * right if left.size(0) == 1 else torch.matmul(left.t(), right)


# The sum of the outer products of all rows, unless its factors are smaller and can wait.
def _outer_share(left: Tensor, right: Tensor, factors: Optional[List[Tensor]]) -> Optional[Tensor]:
    if factors is None or left.numel() + right.numel() >= left.size(-1) * right.size(-1):
        return _summed_outer(_as_rows(left), _as_rows(right))
    factors.append(_as_rows(left))
    factors.append(_as_rows(right))
    return None


def _add_factors(factors: List[Tensor], more: List[Tensor]) -> None:
    factors.extend(more)


def _swapped_factors(factors: List[Tensor]) -> List[Tensor]:
    return [factors[i ^ 1] for i in range(len(factors))]


def _d_transpose_factors_self(grad: List[Tensor], dim0: int, dim1: int) -> List[Tensor]:
    return grad if (dim0 - dim1) % 2 == 0 else _swapped_factors(grad)


def _d_permute_factors_self(grad: List[Tensor], dims: List[int]) -> List[Tensor]:
    return grad if dims[0] % 2 == 0 else _swapped_factors(grad)


def _product_of_factors(factors: List[Tensor]) -> Tensor:
    if len(factors) == 2:
        return _summed_outer(factors[0], factors[1])
    return _summed_outer(torch.cat(factors[0::2]), torch.cat(factors[1::2]))


def _d_matmul_self(
    grad: Tensor, factors: Optional[List[Tensor]], self_like: Tensor, other: Tensor
) -> Optional[Tensor]:
    if other.dim() == 1:
        return _outer_share(grad, other, factors) if self_like.dim() == 2 else grad.unsqueeze(-1) * other
    if self_like.dim() == 1 and other.dim() > 2:
        grad = grad.unsqueeze(-2)
    return torch.matmul(grad, other.mT)


def _d_matmul_other(
    grad: Tensor, factors: Optional[List[Tensor]], self: Tensor, other_like: Tensor
) -> Optional[Tensor]:
    if other_like.dim() == 1:
        return grad * self if self.dim() == 1 else torch.matmul(grad.flatten(), self.flatten(0, -2))
    if other_like.dim() == 2:
        return _outer_share(self, grad, factors)
    if self.dim() == 1:
        return self.unsqueeze(1) * grad.unsqueeze(-2)
    return torch.matmul(self.mT, grad)


def _d_linear_input(grad: Tensor, weight: Tensor) -> Tensor:
    return grad.unsqueeze(-1) * weight if weight.dim() == 1 else torch.matmul(grad, weight)


def _d_linear_weight(
    grad: Tensor, factors: Optional[List[Tensor]], input: Tensor, weight_like: Tensor
) -> Optional[Tensor]:
    return grad.unsqueeze(-1) * input if weight_like.dim() == 1 else _outer_share(grad, input, factors)


def _d_linear_bias(grad: Tensor) -> Tensor:
    return grad


# Attention saves only its operands, and works its weights out again.
def _d_attention_bias(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Optional[Tensor], scale: float, causal: bool
) -> Tensor:
    weights = _attention_weights(_working(query), _working(key), bias, scale, causal)
    return _d_softmax_self(torch.matmul(_working(grad), _working(value).mT), -1, False, weights)


def _d_attention_query(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Optional[Tensor], scale: float, causal: bool
) -> Tensor:
    return torch.matmul(_d_attention_bias(grad, query, key, value, bias, scale, causal), _working(key)) * scale


def _d_attention_key(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Optional[Tensor], scale: float, causal: bool
) -> Tensor:
    return torch.matmul(_d_attention_bias(grad, query, key, value, bias, scale, causal).mT, _working(query)) * scale


def _d_attention_value(
    grad: Tensor, query: Tensor, key: Tensor, bias: Optional[Tensor], scale: float, causal: bool
) -> Tensor:
    return torch.matmul(_attention_weights(_working(query), _working(key), bias, scale, causal).mT, _working(grad))
