import _tsi
import torch
from torch.nn.parameter import Parameter


def _magnitude(weight, dim):
    if not _tsi.is_uninitialized(weight):
        return torch.norm_except_dim(weight.data, 2, dim)
    shape = [size if i == dim % weight.dim() else 1 for i, size in enumerate(weight.shape)]
    return _tsi.new_uninitialized([] if dim == -1 else shape, weight.dtype)


def _normalized(g, v, dim):
    return _tsi.new_uninitialized(v.shape, v.dtype) if _tsi.is_uninitialized(v) else torch._weight_norm(v, g, dim)


def _take_hook(module, kind, name):
    for key, hook in module._forward_pre_hooks.items():
        if isinstance(hook, kind) and hook.name == name:
            del module._forward_pre_hooks[key]
            return hook
    raise ValueError(f"'{name}' has no {kind.__name__} to remove")


class WeightNorm:
    def __init__(self, name, dim):
        self.name = name
        self.dim = -1 if dim is None else dim

    def compute_weight(self, module):
        return _normalized(getattr(module, self.name + "_g"), getattr(module, self.name + "_v"), self.dim)

    def __call__(self, module, inputs):
        setattr(module, self.name, self.compute_weight(module))


def weight_norm(module, name="weight", dim=0):
    hook = WeightNorm(name, dim)
    weight = module._parameters.pop(name)
    module.register_parameter(name + "_g", Parameter(_magnitude(weight, hook.dim)))
    module.register_parameter(name + "_v", Parameter(weight.data))
    hook(module, None)
    module.register_forward_pre_hook(hook)
    return module


def remove_weight_norm(module, name="weight"):
    weight = _take_hook(module, WeightNorm, name).compute_weight(module)
    for suffix in ("", "_g", "_v"):
        delattr(module, name + suffix)
    module.register_parameter(name, Parameter(weight.data))
    return module
