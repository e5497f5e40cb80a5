# What the walk along the tape calls (src/grad), and what derivatives share. Those are described in src/grad/rules.h.


def _zero_gradient(like: Tensor) -> Tensor:
    if like.is_nested:
        return _nested_like(like, prim.full([like.numel()], 0, like.dtype, like.device), [])
    return prim.full(like.shape, 0, like.dtype, like.device)


def _stacked_zero_gradient(like: Tensor, count: int) -> Tensor:
    return prim.full([count] + like.shape, 0, like.dtype, like.device)


def _copy_of_gradient(grad: Tensor) -> Tensor:
    return grad.clone()


# Undoes broadcasting and conversion. The first `lead` dimensions are those of a stack, and stay.
def _conformed_gradient(grad: Tensor, like: Tensor, lead: int) -> Tensor:
    if grad.is_nested or like.is_nested:
        if not _same_components(grad, like):
            raise RuntimeError("no gradient can pass through a write that broadcasts into a nested tensor")
        return prim.to(grad, like.dtype, like.device, False)
    extra = grad.dim() - lead - like.dim()
    dims = list(range(lead, lead + max(extra, 0)))
    for _ in range(-extra):
        grad = grad.unsqueeze(lead)
    for back in range(-like.dim(), 0):
        if like.size(back) == 1 and grad.size(back) != 1:
            dims.append(back)
    if len(dims) > 0:
        grad = prim.reduce(grad, "sum", dims, True)
    for _ in range(extra):
        grad = grad.select(lead, 0)
    return prim.to(grad, like.dtype, like.device, False)


def _with_fronts_swapped(grad: Tensor) -> Tensor:
    return grad.transpose(0, 1)


def _summed_over_rows(grad: Tensor) -> Tensor:
    return grad.sum(0)


def _as_many_gradients(gradients: List[Optional[Tensor]], inputs: List[Tensor]) -> List[Optional[Tensor]]:
    return gradients[: len(inputs)]


def _accumulated_gradient(old: Optional[Tensor], share: Tensor, like: Tensor, in_place: bool) -> Tensor:
    share = share.conj_physical()
    if old is None:
        return _laid_out_like(_contiguous_copy(share), like)
    return old.add_(share) if in_place else old + share


def _add_into(total: Tensor, share: Tensor) -> None:
    prim.add_subscript(total, share, "")


# Zeros that take no memory.
def _no_slope(grad: Tensor) -> Tensor:
    if grad.is_nested:
        return _zero_gradient(grad)
    return prim.full([], 0, grad.dtype, grad.device).expand(grad.shape)
