"""The operators are the prelude's: see src/import/python/sparse.c."""

import _tsi
import torch

_METHODS = (
    *("dim", "is_floating_point", "_nnz", "is_coalesced", "coalesce", "indices", "values", "_indices"),
    *("_values", "crow_indices", "col_indices", "to_dense", "to_sparse", "to_sparse_coo", "to_sparse_csr", "to"),
    *("float", "double", "detach", "t", "transpose", "mm", "matmul"),
)


def _method(name):
    return lambda *args, **kwargs: _tsi.operator("self." + name)(*args, **kwargs)


class _SparseTensor(torch.Tensor):
    _holds_sparse_parts = True

    def __new__(cls, parts):
        sparse = _tsi.new_instance(cls)
        sparse._parts = parts
        return sparse

    shape = property(lambda self: torch.Size(self._parts.shape))
    layout = property(lambda self: self._parts.layout)
    is_sparse = property(lambda self: self.layout == torch.sparse_coo)
    dtype = property(lambda self: self._parts.entries.dtype)
    device = property(lambda self: self._parts.entries.device)
    data = property(lambda self: self.detach())

    __add__, __mul__, __rmul__ = _method("__add__"), _method("__mul__"), _method("__rmul__")
    __matmul__, __rmatmul__, __repr__ = _method("__matmul__"), _method("__rmatmul__"), _method("__str__")

    def size(self, dim=None):
        return self.shape if dim is None else self.shape[dim]

    def __getattr__(self, name):
        if name not in _METHODS:
            _tsi.refuse(f"'{name}' of a sparse tensor is not supported; call to_dense() first")
        return lambda *args, **kwargs: _method(name)(self, *args, **kwargs)
