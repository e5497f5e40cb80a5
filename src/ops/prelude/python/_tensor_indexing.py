"""Indexing a tensor with a tuple whose length depends on the data."""

from builtins import _index, _missing, _op, _Sequence, _Tensor

import _tsi
import torch


def _is_mask(index):
    return index.dtype == torch.bool or index.dtype == torch.uint8


def _dims_taken(index):
    if isinstance(index, (_Tensor, _Sequence)):
        index = _op("torch.as_tensor")(index)
        return index.dim() if _is_mask(index) else 1
    return 0 if index is None or index is Ellipsis else 1


def _apply_index(tensor, dim, index, spare):
    """Gives a view, how many of its dimensions the index covers, and a tensor if the index is no basic one."""
    if index is None:
        return tensor.unsqueeze(dim), 1, None
    if index is Ellipsis:
        return tensor, spare, None
    if isinstance(index, slice):
        step = 1 if index.step is None else index.step
        return _op("torch.slice")(tensor, dim, index.start, index.stop, step), 1, None
    if isinstance(index, bool):
        raise NotImplementedError("a tensor cannot be indexed by a bool among a varying number of indices")
    if isinstance(index, int) or (isinstance(index, _Tensor) and index.dim() == 0 and not _is_mask(index)):
        return tensor.select(dim, _index(index)), 0, None
    array = _op("torch.as_tensor")(index)
    return tensor, _dims_taken(array), array


def index_each(tensor, indices, value=_missing):
    if isinstance(indices, list) and len(indices) >= 32:
        raise NotImplementedError("a tensor cannot be indexed by so long a list of tensors; stack them")
    spare = tensor.dim() - sum([_tsi.narrow(index, _dims_taken) for index in indices])
    dim, arrays, has_array = 0, [], False
    for index in indices:
        tensor, covered, array = _tsi.narrow(index, lambda one: _apply_index(tensor, dim, one, spare))  # noqa: B023
        for _ in range(covered if array is None else 1):
            arrays.append(array)
        dim, has_array = dim + covered, has_array or array is not None
    if value is _missing:
        return _op("torch.index")(tensor, arrays) if has_array else tensor
    if has_array:
        tensor.index_put_(arrays, _op("torch.as_tensor")(value, dtype=tensor.dtype, device=tensor.device))
    else:
        tensor[...] = value
