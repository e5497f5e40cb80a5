"""tsi has only dense tensors."""

from torch import spmm as mm  # noqa: F401
