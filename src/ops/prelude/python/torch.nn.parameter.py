import _tsi
import torch
from _tsi import Parameter


class Buffer(torch.Tensor):
    def __new__(cls, data=None, *, persistent=True):
        buffer = _tsi.new_tensor(cls, torch.empty(0) if data is None else data)
        buffer.persistent = persistent
        return buffer


def _random_parameter(shape, dtype=None):
    return Parameter(_tsi.new_uninitialized(shape, dtype))
