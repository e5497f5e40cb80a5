# Derivatives of the primitives that read or write through indices.


def _d_gather_self(grad: Tensor, total: Tensor, dim: int, index: Tensor) -> None:
    prim.scatter_(total, dim, index, grad, "sum")


def _d_index_select_self(grad: Tensor, total: Tensor, dim: int, index: Tensor) -> None:
    sizes = [1] * grad.dim()
    if grad.dim() > 0:
        sizes[dim] = -1
    prim.scatter_(total, dim, index.view(sizes).expand(grad.shape) if index.numel() > 0 else index, grad, "sum")


def _d_index_self(grad: Tensor, total: Tensor, indices: List[Optional[Tensor]]) -> None:
    torch.index_put_(total, indices, grad, True)


def _d_index_put_self(grad: Tensor, indices: List[Optional[Tensor]], accumulate: bool) -> Tensor:
    return grad if accumulate else torch.index_put_(grad.clone(), indices, grad.new_zeros([]), False)


def _d_index_put_values(grad: Tensor, indices: List[Optional[Tensor]]) -> Tensor:
    return torch.index(grad, indices)


def _d_add_subscript_self(grad: Tensor) -> Tensor:
    return grad


# The part of a scatter's source that its index covers.
def _scattered_part(src: Tensor, index: Tensor) -> Tensor:
    for dim in range(min(src.dim(), index.dim())):
        src = torch.slice(src, dim, 0, index.size(dim))
    return src


def _add_scattered(total: Tensor, index: Tensor, share: Tensor) -> None:
    if index.numel() > 0:
        part = _scattered_part(total, index)
        _add_into(part, share.reshape(part.shape))


def _d_scatter_assign_self(grad: Tensor, dim: int, index: Tensor) -> Tensor:
    return grad.scatter(dim, index, 0)


def _d_scatter_sum_self(grad: Tensor) -> Tensor:
    return grad


def _d_scatter_assign_src(grad: Tensor, total: Tensor, dim: int, index: Tensor) -> None:
    _add_scattered(total, index, grad.gather(dim, index))


def _d_scatter_sum_src(grad: Tensor, total: Tensor, dim: int, index: Tensor) -> None:
    _add_scattered(total, index, grad.gather(dim, index))


def _d_scatter_prod_self(grad: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return prim.scatter_(grad.clone(), dim, index, src, "prod")


# Each factor gets the product of the others, which a division would not give at zero.
def _d_scatter_prod_src(grad: Tensor, total: Tensor, self: Tensor, dim: int, index: Tensor, src: Tensor) -> None:
    factors = _scattered_part(src, index)
    is_zero = factors == 0
    safe = torch.where(is_zero, 1.0, factors)
    product = prim.scatter_(grad * self, dim, index, safe, "prod").gather(dim, index)
    zeros = prim.scatter_(_zero_gradient(grad), dim, index, is_zero.to(grad.dtype), "sum").gather(dim, index)
    _add_scattered(total, index, torch.where(zeros == is_zero, product / safe, 0.0))


# The shares of the target and of the source. All that reach the extreme get the same.
def _extreme_shares(
    grad: Tensor, target: Tensor, dim: int, index: Tensor, src: Tensor, combine: str
) -> Tuple[Tensor, Tensor]:
    extreme = prim.scatter_(target.detach().clone(), dim, index, src.detach(), combine)
    kept = (target == extreme).to(grad.dtype)
    won = (_scattered_part(src, index) == extreme.gather(dim, index)).to(grad.dtype)
    each = grad / prim.scatter_(kept.clone(), dim, index, won, "sum")
    return each * kept, each.gather(dim, index) * won


def _d_scatter_self(grad: Tensor, self: Tensor, dim: int, index: Tensor, src: Tensor, combine: str) -> Tensor:
    return _extreme_shares(grad, self, dim, index, src, combine)[0]


def _d_scatter_src(
    grad: Tensor, total: Tensor, self: Tensor, dim: int, index: Tensor, src: Tensor, combine: str
) -> None:
    _add_scattered(total, index, _extreme_shares(grad, self, dim, index, src, combine)[1])
