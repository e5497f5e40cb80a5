# Products and sums of sparse tensors. A row's terms are added in the order in which they are stored.


def mm(sparse: _Sparse, dense: Tensor) -> Tensor:
    terms, owners = _product_terms(sparse, dense)
    return _cast(terms.new_zeros([sparse.size(0), dense.size(1)]).index_add_(0, owners, terms), dense.dtype)


def mm(sparse: _Sparse, dense: Tensor, reduce: str) -> Tensor:
    sparse._require_layout("sparse.mm with reduce", torch.sparse_csr)
    if reduce not in ["sum", "mean", "amax", "amin", "max", "min"]:
        raise RuntimeError(f"sparse.mm: reduce must be 'sum', 'mean', 'amax' or 'amin', not '{reduce}'")
    terms, owners = _product_terms(sparse, dense)
    combine = "a" + reduce if reduce == "max" or reduce == "min" else reduce
    zeros = terms.new_zeros([sparse.size(0), dense.size(1)])
    totals = zeros.scatter_reduce_(0, owners.unsqueeze(1).expand(terms.shape), terms, combine, include_self=False)
    return _cast(totals, dense.dtype)


def mm(sparse: Tensor, dense: Tensor) -> Tensor:
    return sparse.mm(dense)


# Each entry times its row of `dense`, and the row of the result that this belongs to.
def _product_terms(sparse: _Sparse, dense: Tensor) -> Tuple[Tensor, Tensor]:
    sparse._require_matrix("mm")
    _require_same_dtype("mm", sparse._entries, dense)
    if dense.dim() != 2 or dense.size(0) != sparse.size(1):
        raise RuntimeError(f"mm: a sparse matrix of {list(sparse.shape)} cannot multiply {list(dense.shape)}")
    rows, columns = sparse._places.long().unbind()
    return _working(dense.index_select(0, columns)) * _working(sparse._entries).unsqueeze(1), rows


def addmm(mat: Tensor, mat1: _Sparse, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
    return _add_to_product(mat, mat1.mm(mat2), beta, alpha, "addmm")


def sum(input: _Sparse) -> Tensor:
    input._require_layout("sparse.sum", torch.sparse_coo)
    return input._entries.sum()


def sum(input: _Sparse, dim: List[int]) -> _Sparse:
    input._require_layout("sparse.sum", torch.sparse_coo)
    summed = _distinct_axes("sparse.sum", dim, input.dim())
    kept = [axis for axis in range(input.dim()) if axis not in summed]
    if len(kept) == 0:
        raise NotImplementedError("sparse.sum: to sum over every dimension, leave out dim")
    places = torch.stack([input._places[axis] for axis in kept])
    return _Sparse(places, input._entries, [input.size(axis) for axis in kept], input.layout, False).coalesce()
