"""tsi computes only with dense tensors."""

import _tsi
import torch
from torch import spmm as mm  # noqa: F401


class _SparseTensor(torch.Tensor):
    """What to_sparse() gives. A module may keep one as a buffer that is not saved, and make it dense again."""

    is_sparse = True

    def __new__(cls, dense):
        sparse = _tsi.new_instance(cls)
        sparse._dense, sparse.shape, sparse.dtype = dense.clone(), dense.shape, dense.dtype
        return sparse

    def is_floating_point(self):
        return self.dtype.is_floating_point

    def to_dense(self):
        return self._dense.clone()

    def __getattr__(self, name):
        _tsi.refuse(f"'{name}' of a sparse tensor is not supported; call to_dense() first")
