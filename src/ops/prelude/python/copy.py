import builtins

import _tsi
import torch


def _is_object(value):
    return _tsi.is_instance(value) and value is not Ellipsis


def _fill(new, old, copied):
    for name, attribute in _tsi.own_attributes(old).items():
        _tsi.set_plain_attribute(new, name, copied(attribute))
    if isinstance(old, list):
        list.extend(new, [copied(item) for item in old])
    if isinstance(old, dict):
        for key, item in dict.items(old):
            dict.__setitem__(new, key, copied(item))
    return new


def _blank(value):
    return _tsi.new_container(type(value)) if isinstance(value, (list, dict)) else _tsi.new_instance(type(value))


def copy(value):
    if isinstance(value, (list, dict)) or _is_object(value):
        return _fill(_blank(value), value, lambda part: part)
    return value


def _copy_tensor(tensor):
    data = (
        _tsi.new_uninitialized(tensor.shape, tensor.dtype) if _tsi.is_uninitialized(tensor) else tensor.detach().clone()
    )
    return _tsi.Parameter(data, tensor.requires_grad) if isinstance(tensor, _tsi.Parameter) else data


def deepcopy(value, memo=None):
    memo = {} if memo is None else memo
    if id(value) in memo:
        return memo[id(value)]
    if isinstance(value, tuple) and not _tsi.is_size(value):
        return _tsi.new_tuple(type(value), [deepcopy(item, memo) for item in value])
    if isinstance(value, builtins._function) and hasattr(value, "__self__"):
        return _tsi.new_method(value.__func__, deepcopy(value.__self__, memo))
    if isinstance(value, torch.Tensor):
        memo[id(value)] = _copy_tensor(value)
    elif isinstance(value, (list, dict)) or _is_object(value):
        memo[id(value)] = _blank(value)
        _fill(memo[id(value)], value, lambda part: deepcopy(part, memo))
    return memo.get(id(value), value)
