# Sparse tensors are objects, so no kernel can take one for a dense tensor. Both layouts keep a column of `places` for
# each of their `entries`. In CSR those are in the order of their rows. Gradients pass through the entries.


class _Sparse:
    def __init__(self, places: Tensor, entries: Tensor, shape: List[int], layout: int, coalesced: bool):
        self._places = places
        self._entries = entries
        self._coalesced = coalesced or entries.size(0) < 2
        self.shape = torch.Size(shape)
        self.layout = layout
        self.dtype = entries.dtype
        self.device = entries.device
        self.is_sparse = layout == torch.sparse_coo

    def __setstate__(self, state: Tuple[int, List[int], List[Tensor]]) -> None:
        layout, shape, parts = state
        if layout == torch.sparse_coo and len(parts) == 2:
            made = torch.sparse_coo_tensor(parts[0], parts[1], shape)
        elif layout == torch.sparse_csr and len(parts) == 3:
            made = torch.sparse_csr_tensor(parts[0], parts[1], parts[2], shape)
        else:
            raise NotImplementedError("of the sparse layouts, only COO and CSR are supported")
        self._places, self._entries, self._coalesced = made._places, made._entries, made._coalesced
        self.shape, self.layout, self.dtype, self.is_sparse = made.shape, layout, made.dtype, made.is_sparse
        self.device = prim.run_device()

    def _holding(self, entries: Tensor) -> "_Sparse":
        return _Sparse(self._places.to(entries.device), entries, self.shape, self.layout, self._coalesced)

    def _require_layout(self, name: str, layout: int) -> None:
        if self.layout != layout:
            raise RuntimeError(f"{name}: needs the {'COO' if layout == torch.sparse_coo else 'CSR'} layout")

    def _require_matrix(self, name: str) -> None:
        if len(self.shape) != 2:
            raise RuntimeError(f"{name}: needs a sparse matrix, not a tensor of shape {list(self.shape)}")

    # The entries' positions in the flattened dense tensor.
    def _positions(self) -> Tensor:
        strides = torch.tensor(_contiguous_strides(self.shape), dtype=torch.int64, device=self._places.device)
        return (self._places * strides.unsqueeze(1)).sum(0)

    # In order, with the entries of each place added up.
    def _merged(self, layout: int) -> "_Sparse":
        positions, owners, _ = _distinct(self._positions(), None, True)
        count = positions.size(0)
        places = self._places.new_zeros([len(self.shape), count]).index_copy_(1, owners, self._places)
        entries = self._entries.new_zeros([count]).index_add_(0, owners, self._entries)
        return _Sparse(places, entries, self.shape, layout, True)

    def size(self, dim: int) -> int:
        return self.shape[prim.wrap_dim(dim, len(self.shape))]

    def dim(self) -> int:
        return len(self.shape)

    def is_floating_point(self) -> bool:
        return self._entries.is_floating_point()

    def _nnz(self) -> int:
        return self._entries.size(0)

    def is_coalesced(self) -> bool:
        self._require_layout("is_coalesced", torch.sparse_coo)
        return self._coalesced

    def coalesce(self) -> "_Sparse":
        return self if self.is_coalesced() else self._merged(self.layout)

    def _indices(self) -> Tensor:
        self._require_layout("indices", torch.sparse_coo)
        return self._places.detach()

    def _values(self) -> Tensor:
        self._require_layout("_values", torch.sparse_coo)
        return self._entries.detach()

    def indices(self) -> Tensor:
        if not self.is_coalesced():
            raise RuntimeError("indices: the tensor is not coalesced; call coalesce() first")
        return self._indices()

    def values(self) -> Tensor:
        if self.is_sparse and not self._coalesced:
            raise RuntimeError("values: the tensor is not coalesced; call coalesce() first")
        return self._entries.view([-1])

    def crow_indices(self) -> Tensor:
        self._require_layout("crow_indices", torch.sparse_csr)
        return torch._convert_indices_from_coo_to_csr(self._places[0], self.shape[0]).to(self._places.dtype)

    def col_indices(self) -> Tensor:
        self._require_layout("col_indices", torch.sparse_csr)
        return self._places[1]

    def to_dense(self) -> Tensor:
        zeros = self._entries.new_zeros([_size_product(self.shape)])
        return zeros.index_add_(0, self._positions(), self._entries).view(self.shape)

    def to_sparse(self) -> "_Sparse":
        if self.is_sparse:
            return self
        return _Sparse(self._places.long(), self._entries, self.shape, torch.sparse_coo, self._coalesced)

    def to_sparse_coo(self) -> "_Sparse":
        return self.to_sparse()

    def to_sparse_csr(self) -> "_Sparse":
        self._require_matrix("to_sparse_csr")
        if not self.is_sparse:
            return self
        merged = self.coalesce()
        return _Sparse(merged._places, merged._entries, self.shape, torch.sparse_csr, True)

    def to(self, target: T) -> "_Sparse":
        return self._holding(self._entries.to(target))

    def float(self) -> "_Sparse":
        return self.to(torch.float32)

    def double(self) -> "_Sparse":
        return self.to(torch.float64)

    def detach(self) -> "_Sparse":
        return self._holding(self._entries.detach())

    def t(self) -> "_Sparse":
        self._require_matrix("t")
        if not self.is_sparse:
            raise NotImplementedError("t: a transposed CSR matrix is CSC, which is not supported; use to_sparse_coo()")
        return _Sparse(self._places.flip([0]), self._entries, self.shape[::-1], self.layout, False)

    def transpose(self, dim0: int, dim1: int) -> "_Sparse":
        return self if prim.wrap_dim(dim0, self.dim()) == prim.wrap_dim(dim1, self.dim()) else self.t()

    def __mul__(self, factor: Scalar) -> "_Sparse":
        return self._holding(self._entries * factor)

    def __rmul__(self, factor: Scalar) -> "_Sparse":
        return self * factor

    def __add__(self, other: "_Sparse") -> "_Sparse":
        if self.shape != other.shape or self.layout != other.layout:
            raise RuntimeError("add: sparse tensors must have one shape and one layout")
        places, entries = torch.cat([self._places, other._places], 1), torch.cat([self._entries, other._entries])
        both = _Sparse(places, entries, self.shape, self.layout, False)
        return both._merged(self.layout) if not self.is_sparse or (self._coalesced and other._coalesced) else both

    def mm(self, mat2: Tensor) -> Tensor:
        return torch.sparse.mm(self, mat2)

    def matmul(self, other: Tensor) -> Tensor:
        return self.mm(other.unsqueeze(1)).squeeze(1) if other.dim() == 1 else self.mm(other)

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.matmul(other)

    def __rmatmul__(self, other: Tensor) -> Tensor:
        _require_rank("matmul", other, 2)
        return self.to_sparse().t().mm(other.t()).t().contiguous()

    def __str__(self) -> str:
        raise NotImplementedError("a sparse tensor cannot be printed; print its to_dense(), or its parts")


def _refuse_sparse_result() -> None:
    raise NotImplementedError("a sparse tensor cannot be a result; return its to_dense(), or its parts")


# How a `.py` file holds one: see src/import/python/sparse.c.
class _sparse_parts(NamedTuple):
    places: Tensor
    entries: Tensor
    shape: List[int]
    layout: int
    coalesced: bool


def _parts_of_sparse(x: _Sparse) -> _sparse_parts:
    return _sparse_parts(x._places, x._entries, list(x.shape), x.layout, x._coalesced)


def _sparse_from_parts(parts: _sparse_parts) -> _Sparse:
    return _Sparse(parts.places, parts.entries, parts.shape, parts.layout, parts.coalesced)
