# The operators on nested tensors that lie outside torch.nested.


def to_padded_tensor(self: Tensor, padding: float, output_size: Optional[List[int]] = None) -> Tensor:
    return torch.nested.to_padded_tensor(self, padding, output_size)


# Of the jagged layout, the components one after another along their first dimension. Of the other, all elements.
@method
def values(self: Tensor) -> Tensor:
    if not self.is_nested:
        raise RuntimeError("values: needs a nested tensor")
    if not prim.is_jagged(self):
        return _nested_elements(self)
    total = int(_component_sizes(self)[:, 0].sum())
    rest = _nested_shape(self)[2:]
    if -1 in rest:
        raise RuntimeError("values: the components may differ only in their first size")
    return _nested_elements(self).view([total] + rest)


@method
def offsets(self: Tensor) -> Tensor:
    if not prim.is_jagged(self):
        raise RuntimeError("offsets: needs a nested tensor of the jagged layout")
    lengths = _component_sizes(self)[:, 0]
    return torch.cat([lengths.new_zeros([1]), lengths.cumsum(0)]).to(self.device)


def _require_sequence_mask(padded: Tensor, mask: Tensor) -> None:
    _require_rank("_nested_tensor_from_mask", padded, 3)
    if mask.dtype != torch.bool or list(mask.shape) != list(padded.shape[:2]):
        raise RuntimeError(f"the mask of sequences of shape {list(padded.shape)} must be bool, and lack their last size")


@public
def _nested_tensor_from_mask_left_aligned(t: Tensor, mask: Tensor) -> bool:
    _require_sequence_mask(t, mask)
    return not bool((mask[:, 1:] & ~mask[:, :-1]).any())


# Sequence i keeps as many of its first steps as mask[i] has true elements.
@public
def _nested_tensor_from_mask(t: Tensor, mask: Tensor, mask_check: bool = True) -> Tensor:
    _require_sequence_mask(t, mask)
    if mask_check and not torch._nested_tensor_from_mask_left_aligned(t, mask):
        raise RuntimeError("the true elements of each row of the mask must come first")
    lengths = mask.sum(1, True).cpu()
    sizes = torch.cat([lengths, torch.full_like(lengths, t.size(2))], 1)
    return prim.nest(t, _components_within(t, sizes), 3, False).clone().contiguous()
