import _tsi
import torch
from _tsi import Parameter

# What Buffer() has returned, by id, with whether it is persistent. Holding the tensor keeps its id taken.
_declared_buffers = {}


def Buffer(data=None, *, persistent=True):
    tensor = torch.empty(0) if data is None else data.detach()
    _declared_buffers[id(tensor)] = (tensor, persistent)
    return tensor


def _random_parameter(shape, dtype=None):
    return Parameter(_tsi.uninitialized(shape, dtype))
