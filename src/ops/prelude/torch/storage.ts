# The memory behind a tensor.


# torch.UntypedStorage if `dtype` is uint8, and otherwise the older typed storage, which counts in elements.
class _Storage:
    def __init__(self, tensor: Tensor, dtype: dtype):
        # A view of its own, since set_() may move the tensor to another storage.
        self._tensor = prim.whole_storage(tensor.detach(), tensor.dtype)
        self.dtype = dtype

    def _elements(self) -> Tensor:
        return prim.whole_storage(self._tensor, self.dtype)

    @property
    def device(self) -> device:
        return self._tensor.device

    @property
    def is_cuda(self) -> bool:
        return self._tensor.is_cuda

    def nbytes(self) -> int:
        return prim.storage_bytes(self._tensor)

    def element_size(self) -> int:
        return 1 if self.dtype == torch.uint8 else self._tensor.element_size()

    def size(self) -> int:
        return self.nbytes() // self.element_size()

    def __len__(self) -> int:
        return self.size()

    def data_ptr(self) -> int:
        return prim.storage_address(self._tensor)

    def resizable(self) -> bool:
        return True

    def resize_(self, size: int) -> "_Storage":
        if size > _LARGEST_STORAGE:
            raise RuntimeError(f"a storage cannot have a size of {size}")
        prim.resize_storage(self._tensor, size * self.element_size())
        return self

    def untyped(self) -> "_Storage":
        return _Storage(self._tensor, torch.uint8)

    def __getitem__(self, index: int) -> Scalar:
        return self._elements()[index].item()

    def __setitem__(self, index: int, value: Scalar) -> None:
        self._elements()[index].fill_(value)

    def fill_(self, value: Scalar) -> "_Storage":
        self._elements().fill_(value)
        return self

    def copy_(self, source: "_Storage", non_blocking: bool = False) -> "_Storage":
        if source.nbytes() != self.nbytes():
            raise RuntimeError(f"a storage of {source.nbytes()} bytes cannot be copied to one of {self.nbytes()}")
        self.untyped()._elements().copy_(source.untyped()._elements())
        return self

    def clone(self) -> "_Storage":
        return _Storage(self._elements().clone(), self.dtype)


_LARGEST_STORAGE = 1 << 56


@method
def untyped_storage(self: Tensor) -> _Storage:
    return _Storage(self, torch.uint8)


@method
def storage(self: Tensor) -> _Storage:
    return _Storage(self, self.dtype)


@method
def data_ptr(self: Tensor) -> int:
    if self.numel() == 0:
        return 0
    start = prim.storage_address(self)
    return 0 if start == 0 else start + self.storage_offset() * self.element_size()


@method
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    same_layout = self.size() == tensor.size() and self.stride() == tensor.stride()
    same_start = self.storage_offset() == tensor.storage_offset()
    return same_layout and same_start and prim.storage_address(self) == prim.storage_address(tensor)


def _contiguous_strides(size: List[int]) -> List[int]:
    strides = [1] * len(size)
    for dim in range(len(size) - 2, -1, -1):
        strides[dim] = strides[dim + 1] * max(size[dim + 1], 1)
    return strides


# Makes `tensor` a view of the storage behind `holder`, which grows if it is too small.
def _lay_over(tensor: Tensor, holder: Tensor, offset: int, size: List[int], stride: List[int]) -> Tensor:
    if len(size) != len(stride):
        raise RuntimeError(f"set_: there are {len(size)} sizes, but {len(stride)} strides")
    if offset < 0 or any([extent < 0 for extent in size]) or any([step < 0 for step in stride]):
        raise RuntimeError(f"the offset {offset}, sizes {size} and strides {stride} must not be negative")
    if holder.device != tensor.device:
        raise RuntimeError(f"set_: a tensor on {tensor.device} cannot use a storage on {holder.device}")
    end = offset + 1 + sum([(size[dim] - 1) * stride[dim] for dim in range(len(size))])
    held = prim.storage_bytes(holder)
    needed = 0 if 0 in size else end * tensor.element_size()
    if needed > held or tensor.element_size() > holder.element_size():
        prim.resize_storage(holder, max(needed, held))
    return prim.become(tensor, prim.whole_storage(holder, tensor.dtype).as_strided(size, stride, offset))


@method
def set_(self: Tensor) -> Tensor:
    return prim.become(self, self.new_empty([0]))


@method
def set_(self: Tensor, source: Tensor) -> Tensor:
    _require_same_dtype("set_", self, source)
    return _lay_over(self, source.detach(), source.storage_offset(), source.size(), source.stride())


@method
def set_(self: Tensor, source: _Storage) -> Tensor:
    return self.set_(source, 0, [source.nbytes() // self.element_size()])


@method
def set_(
    self: Tensor, source: _Storage, storage_offset: int, size: List[int], stride: Optional[List[int]] = None
) -> Tensor:
    if source.dtype != torch.uint8 and source.dtype != self.dtype:
        raise RuntimeError(f"set_: a tensor of {self.dtype} cannot use a storage of {source.dtype}")
    return _lay_over(self, source._tensor, storage_offset, size, _contiguous_strides(size) if stride is None else stride)


@method
def set_(
    self: Tensor, source: Tensor, storage_offset: int, size: List[int], stride: Optional[List[int]] = None
) -> Tensor:
    if not source.is_contiguous():
        raise RuntimeError("set_: a tensor that stands for its storage must be contiguous")
    return self.set_(source.storage(), source.storage_offset() + storage_offset, size, stride)


@method
def resize_(self: Tensor, size: List[int], *, memory_format: Optional[int] = None) -> Tensor:
    strides = self.stride() if self.size() == size else _contiguous_strides(size)
    return _lay_over(self, self.detach(), self.storage_offset(), size, strides)


def resize_as_(self: Tensor, the_template: Tensor, *, memory_format: Optional[int] = None) -> Tensor:
    return self.resize_(the_template.size())
