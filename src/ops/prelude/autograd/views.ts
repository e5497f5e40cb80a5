# Derivatives of views and copies.


def _d_reshape_self(grad: Tensor, self_like: Tensor) -> Tensor:
    return grad.reshape(self_like.shape)


def _d_identity_self(grad: Tensor) -> Tensor:
    return grad


def _d_transpose_self(grad: Tensor, dim0: int, dim1: int) -> Tensor:
    return grad.transpose(dim0, dim1)


def _d_permute_self(grad: Tensor, dims: List[int]) -> Tensor:
    inverse = [0] * len(dims)
    for place, dim in enumerate(dims):
        inverse[dim] = place
    return grad.permute(inverse)


def _d_select_self(grad: Tensor, total: Tensor, dim: int, index: int) -> None:
    _add_into(total.select(dim, index), grad)


def _d_slice_self(grad: Tensor, total: Tensor, dim: int, start: Optional[int], end: Optional[int], step: int) -> None:
    _add_into(torch.slice(total, dim, start, end, step), grad)


def _d_diagonal_self(grad: Tensor, total: Tensor, offset: int, dim1: int, dim2: int) -> None:
    _add_into(total.diagonal(offset, dim1, dim2), grad)


# Windows overlap, but not within any `step` neighbouring taps.
def _d_unfold_self(grad: Tensor, total: Tensor, dimension: int, size: int, step: int) -> None:
    windows = total.unfold(dimension, size, step)
    for tap in range(0, size, step):
        _add_into(torch.slice(windows, -1, tap, tap + step), torch.slice(grad, -1, tap, tap + step))


def _d_unbind_self(grad: Tensor, total: Tensor, dim: int, position: int) -> None:
    _add_into(total.select(dim, position), grad)


def _add_part(grad: Tensor, total: Tensor, dim: int, start: int) -> None:
    _add_into(torch.slice(total, dim, start, start + grad.size(dim)), grad)


def _d_split_self(grad: Tensor, total: Tensor, dim: int, start: int) -> None:
    _add_part(grad, total, dim, start)


# `cat` takes a tensor of shape [0] beside tensors of any rank.
def _joined_part(grad: Tensor, like: Tensor, dim: int, start: int) -> Tensor:
    if like.dim() == 1 and like.size(0) == 0:
        return _zero_gradient(like)
    return torch.slice(grad, dim, start, start + like.size(dim))


def _d_cat_tensors(grad: Tensor, tensors_like: Tensor, dim: int, start: int) -> Tensor:
    return _joined_part(grad, tensors_like, dim, start)


def _d_cat_pair_first(grad: Tensor, first_like: Tensor, dim: int) -> Tensor:
    return _joined_part(grad, first_like, dim, 0)


def _d_cat_pair_second(grad: Tensor, second_like: Tensor, dim: int) -> Tensor:
    if second_like.dim() == 1 and second_like.size(0) == 0:
        return _zero_gradient(second_like)
    return torch.slice(grad, dim, grad.size(dim) - second_like.size(dim))


def _d_stack_tensors(grad: Tensor, dim: int, position: int) -> Tensor:
    return grad.select(dim, position)


# The offset in its storage just past a tensor's last element.
def _end_in_storage(x: Tensor) -> int:
    if x.is_nested:
        table = prim.components(x)
        spans = (_component_sizes(x) - 1).clamp_min(0) * table[:, x.dim() :]
        return int((table[:, 0] + spans.sum(1)).max()) + 1
    end = x.storage_offset() + 1
    for dim in range(x.dim()):
        end += max(x.size(dim) - 1, 0) * x.stride(dim)
    return end


# Where `like` lies in `memory`, which stands for a storage from offset `origin` on. That of a nested tensor is 0.
def _place_in(memory: Tensor, origin: int, like: Tensor) -> Tensor:
    if like.is_nested:
        return prim.nest_again(memory, prim.components(like), like.dim(), prim.is_jagged(like))
    return memory.as_strided(like.shape, like.stride(), like.storage_offset() - origin)


def _in_order(x: Tensor) -> Tensor:
    return _nested_elements(x) if x.is_nested else x.flatten()


# Either tensor may overlap itself. Elements of the base that are one in memory share their gradient.
def _through_storage(grad: Tensor, base: Tensor, view: Tensor) -> Tensor:
    if base.numel() == 0 or view.numel() == 0:
        return _zero_gradient(base)
    origin = min(base.storage_offset(), view.storage_offset())
    length = max(_end_in_storage(base), _end_in_storage(view)) - origin
    offsets = prim.iota(length, grad.device)
    sums = grad.new_zeros([length]).scatter_add_(0, _in_order(_place_in(offsets, origin, view)), _in_order(grad))
    if base.is_contiguous():
        return _place_in(sums, origin, base)
    own = _in_order(_place_in(offsets, origin, base))
    counts = torch.zeros_like(offsets).scatter_add_(0, own, torch.ones_like(own))
    return _place_in(sums, origin, base) / _place_in(counts, origin, base)


def _d_as_strided_self(grad: Tensor, self_like: Tensor, output_like: Tensor) -> Tensor:
    return _through_storage(grad, self_like, output_like)


def _d_nest_holder(grad: Tensor, holder_like: Tensor, output_like: Tensor) -> Tensor:
    return _through_storage(grad, holder_like, output_like)


# A view may differ from its base in sign, or be a part of its complex elements. So the next steps go by the real
# numbers that are stored. This gives the gradient of those, for a tensor that is like `like`.
def _stored_gradient(grad: Tensor, like: Tensor) -> Tensor:
    if like.is_complex():
        return torch.view_as_real(grad.resolve_conj() if like.is_conj() else grad.conj_physical())
    return -grad if like.is_neg() else grad


def _gradient_from_stored(stored: Tensor, like: Tensor) -> Tensor:
    if like.is_complex():
        return torch.complex(stored[..., 0], stored[..., 1] if like.is_conj() else -stored[..., 1])
    return -stored if like.is_neg() else stored


def _stored_numbers(like: Tensor) -> Tensor:
    return torch.view_as_real(like.conj() if like.is_conj() else like) if like.is_complex() else like


# The tape's own step for a view whose base has been written since it was made.
def _d_view_again_base(grad: Tensor, base_like: Tensor, view_like: Tensor) -> Tensor:
    stored = _through_storage(_stored_gradient(grad, view_like), _stored_numbers(base_like), _stored_numbers(view_like))
    return _gradient_from_stored(stored, base_like)


# A copy of a base's gradient that is laid out as the base is, and the part of it that the view covers.
def _laid_out_with_view(grad: Tensor, base: Tensor, view: Tensor) -> Tuple[Tensor, Tensor]:
    grad, base, view = _stored_gradient(grad, base), _stored_numbers(base), _stored_numbers(view)
    origin = min(base.storage_offset(), view.storage_offset())
    memory = grad.new_zeros([max(_end_in_storage(base), _end_in_storage(view)) - origin])
    return _place_in(memory, origin, base).copy_(grad), _place_in(memory, origin, view)


# The tape's own step for a base that was written through a view.
def _d_overwrite_base(grad: Tensor, base_like: Tensor, view_like: Tensor) -> Tensor:
    whole, part = _laid_out_with_view(grad, base_like, view_like)
    part.zero_()
    return _gradient_from_stored(whole, base_like)


def _d_overwrite_view(grad: Tensor, base_like: Tensor, view_like: Tensor) -> Tensor:
    return _gradient_from_stored(_laid_out_with_view(grad, base_like, view_like)[1].clone(), view_like)


def _d_copy_self(grad: Tensor) -> Tensor:
    return _no_slope(grad)


def _d_copy_src(grad: Tensor) -> Tensor:
    return grad


def _d_assign_result_self(grad: Tensor) -> Tensor:
    return _no_slope(grad)


def _d_assign_result_result(grad: Tensor) -> Tensor:
    return grad
