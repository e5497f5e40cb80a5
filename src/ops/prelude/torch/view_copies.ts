# Each view as a contiguous copy, which functionalised graphs hold in its place.


def alias_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(torch.alias(self))


def as_strided_copy(self: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int] = None) -> Tensor:
    return _contiguous_copy(self.as_strided(size, stride, storage_offset))


def detach_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(self.detach())


def diagonal_copy(self: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return _contiguous_copy(self.diagonal(offset, dim1, dim2))


def expand_copy(self: Tensor, size: List[int], *, implicit: bool = False) -> Tensor:
    return _contiguous_copy(self.expand(size))


def permute_copy(self: Tensor, dims: List[int]) -> Tensor:
    return _contiguous_copy(self.permute(dims))


def select_copy(self: Tensor, dim: int, index: int) -> Tensor:
    return _contiguous_copy(self.select(dim, index))


def slice_copy(
    self: Tensor, dim: int = 0, start: Optional[int] = None, end: Optional[int] = None, step: int = 1
) -> Tensor:
    return _contiguous_copy(torch.slice(self, dim, start, end, step))


def split_copy(self: Tensor, split_size: int, dim: int = 0) -> List[Tensor]:
    return [_contiguous_copy(part) for part in self.split(split_size, dim)]


def split_with_sizes_copy(self: Tensor, split_sizes: List[int], dim: int = 0) -> List[Tensor]:
    return [_contiguous_copy(part) for part in self.split_with_sizes(split_sizes, dim)]


def squeeze_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(self.squeeze())


def squeeze_copy(self: Tensor, dim: int) -> Tensor:
    return _contiguous_copy(self.squeeze(dim))


def squeeze_copy(self: Tensor, dim: List[int]) -> Tensor:
    return _contiguous_copy(self.squeeze(dim))


def t_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(self.t())


def transpose_copy(self: Tensor, dim0: int, dim1: int) -> Tensor:
    return _contiguous_copy(self.transpose(dim0, dim1))


def unbind_copy(self: Tensor, dim: int = 0) -> List[Tensor]:
    return [_contiguous_copy(part) for part in self.unbind(dim)]


def unfold_copy(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    return _contiguous_copy(self.unfold(dimension, size, step))


def unsqueeze_copy(self: Tensor, dim: int) -> Tensor:
    return _contiguous_copy(self.unsqueeze(dim))


def view_copy(self: Tensor, size: List[int]) -> Tensor:
    return _contiguous_copy(self.reshape(size))


def view_copy(self: Tensor, dtype: dtype) -> Tensor:
    return _contiguous_copy(self.view(dtype))


def view_as_complex_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(torch.view_as_complex(self))


def view_as_real_copy(self: Tensor) -> Tensor:
    return _contiguous_copy(torch.view_as_real(self))


# The offset and the strides count in a copy of all of self's storage.
# PyTorch's derivative by self is not the slope, so no answer could agree with both, and there is none.
def as_strided_scatter(
    self: Tensor, src: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int] = None
) -> Tensor:
    own_offset = self.storage_offset()
    copy = prim.whole_storage(self.detach(), self.dtype).clone()
    elements = prim.derived(copy, "as_strided_scatter(self)", self)
    part = elements.as_strided(size, stride, own_offset if storage_offset is None else storage_offset)
    _overwrite("as_strided_scatter", part, src)
    return elements.as_strided(self.size(), self.stride(), own_offset)
