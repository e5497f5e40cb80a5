# Hashes of tensors' elements.


# The exclusive or of the elements' bits, once they are float64 or int64. Each turn folds the rest in half.
def hash_tensor(self: Tensor, dim: Optional[List[int]] = None, *, keepdim: bool = False, mode: int = 0) -> Tensor:
    if mode != 0 or self.is_complex():
        raise RuntimeError("hash_tensor: the only mode is 0, and it takes real numbers")
    bits = self.detach().double().view(torch.int64) if self.is_floating_point() else self.long()
    axes = list(range(self.dim())) if dim is None or len(dim) == 0 else _distinct_axes("hash_tensor", dim, self.dim())
    for axis in axes if self.dim() > 0 else axes[:0]:
        if bits.size(axis) == 0:
            raise RuntimeError(f"hash_tensor: dimension {axis} is empty")
        rest = bits.movedim(axis, -1)
        while rest.size(-1) > 1:
            rest = _pad_constant(rest, [0, rest.size(-1) % 2], 0)
            rest = rest[..., 0::2] ^ rest[..., 1::2]
        bits = rest.movedim(-1, axis)
    return _contiguous_copy(bits if keepdim else bits.squeeze(axes)).view(torch.uint64)
