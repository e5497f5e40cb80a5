# Making sparse tensors, and the functions of torch that take them: see the folder sparse.

spmm = torch.sparse.mm


# PyTorch checks the indices only if asked, and leaves the rest undefined.
def _checked_sparse(
    places: Tensor, entries: Tensor, size: Optional[List[int]], layout: int, coalesced: bool
) -> _Sparse:
    if entries.dim() > 1:
        raise NotImplementedError("sparse tensors with dense dimensions are not supported")
    if places.dim() != 2 or entries.shape != [places.size(1)]:
        raise RuntimeError(f"indices of shape {list(places.shape)} do not fit values of shape {list(entries.shape)}")
    needed: List[int] = (_pad_constant(places.long(), [0, 1], -1).amax(1) + 1).tolist()
    shape = needed if size is None else size
    fits = len(shape) == len(needed) and all([least <= extent for least, extent in zip(needed, shape)])
    if not fits or bool((places < 0).any()):
        raise RuntimeError(f"the indices of a sparse tensor lie outside its shape, {shape}")
    count = 1.0
    for extent in shape:
        count *= extent
    if count >= 2.0**63:
        raise RuntimeError(f"a sparse tensor of shape {shape} has too many elements to count")
    return _Sparse(places, entries, shape, layout, coalesced)


def sparse_coo_tensor(
    indices: Tensor,
    values: Tensor,
    size: Optional[List[int]] = None,
    *,
    dtype: Optional[dtype] = None,
    device: Optional[device] = None,
    check_invariants: Optional[bool] = None,
    is_coalesced: Optional[bool] = None,
) -> _Sparse:
    entries = torch.atleast_1d(values.to(device, dtype))
    coalesced = is_coalesced is not None and is_coalesced
    return _checked_sparse(indices.to(entries.device, torch.int64), entries, size, torch.sparse_coo, coalesced)


def sparse_csr_tensor(
    crow_indices: Tensor,
    col_indices: Tensor,
    values: Tensor,
    size: Optional[List[int]] = None,
    *,
    dtype: Optional[dtype] = None,
    device: Optional[device] = None,
    check_invariants: Optional[bool] = None,
) -> _Sparse:
    entries = values.to(device, dtype)
    places = torch._convert_indices_from_csr_to_coo(crow_indices, col_indices).to(entries.device, col_indices.dtype)
    rows = crow_indices.size(0) - 1
    if size is None:
        size = [rows, int(_pad_constant(col_indices, [0, 1], -1).max()) + 1]
    if len(size) != 2 or size[0] != rows:
        raise RuntimeError(f"sparse_csr_tensor: {rows + 1} row offsets do not fit the shape {size}")
    is_ordered = bool(((places[0].diff() > 0) | (places[1].diff() > 0)).all())
    return _checked_sparse(places, entries, size, torch.sparse_csr, is_ordered)


@public
def _convert_indices_from_csr_to_coo(
    crow_indices: Tensor, col_indices: Tensor, *, out_int32: bool = False, transpose: bool = False
) -> Tensor:
    _require_indices("CSR", crow_indices)
    _require_indices("CSR", col_indices)
    if crow_indices.dim() != 1 or col_indices.dim() != 1:
        raise NotImplementedError("batches of CSR matrices are not supported")
    count = col_indices.size(0)
    if bool((crow_indices[0] != 0) | (crow_indices[-1] != count) | (crow_indices.diff() < 0).any()):
        raise RuntimeError(f"the row offsets of a CSR matrix must rise from 0 to {count}, the number of its entries")
    rows = torch.searchsorted(crow_indices, prim.iota(count, crow_indices.device), right=True) - 1
    places = torch.stack([col_indices, rows] if transpose else [rows, col_indices])
    return places.int() if out_int32 else places


@public
def _convert_indices_from_coo_to_csr(input: Tensor, size: int, *, out_int32: bool = False) -> Tensor:
    _require_rank_between("_convert_indices_from_coo_to_csr", input, 0, 1)
    return torch.searchsorted(input.flatten(), prim.iota(size + 1, input.device), out_int32=out_int32)


@method
def to_sparse(self: Tensor) -> _Sparse:
    _require_rank_at_least("to_sparse", self, 1)
    chosen = self != 0
    return _Sparse(chosen.nonzero().t(), self.masked_select(chosen), self.shape, torch.sparse_coo, True)


@method
def to_sparse_coo(self: Tensor) -> _Sparse:
    return self.to_sparse()


@method
def to_sparse_csr(self: Tensor) -> _Sparse:
    return self.to_sparse().to_sparse_csr()


@method
def to_dense(self: Tensor) -> Tensor:
    return self


def mm(input: _Sparse, mat2: Tensor) -> Tensor:
    return input.mm(mat2)


def mm(self: Tensor, mat2: _Sparse) -> Tensor:
    return self @ mat2


def mv(input: _Sparse, vec: Tensor) -> Tensor:
    _require_rank("mv", vec, 1)
    return input @ vec


def matmul(input: _Sparse, other: Tensor) -> Tensor:
    return input @ other


def matmul(self: Tensor, other: _Sparse) -> Tensor:
    return self @ other


def addmm(self: Tensor, mat1: _Sparse, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
    return torch.sparse.addmm(self, mat1, mat2, beta=beta, alpha=alpha)
