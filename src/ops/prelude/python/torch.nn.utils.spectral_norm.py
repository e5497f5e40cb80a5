import _tsi
import torch
import torch.nn.functional as F
from torch.nn.modules.conv import _ConvTranspose
from torch.nn.parameter import Parameter
from torch.nn.utils.weight_norm import _take_hook


def _output_dim(module, dim):
    return int(isinstance(module, _ConvTranspose)) if dim is None else dim


def _as_matrix(weight, dim):
    return weight.movedim(dim, 0).reshape(weight.size(dim), -1)


def _unit(vector, eps):
    return F.normalize(vector, dim=0, eps=eps)


def _first_vectors(weight, dim, eps):
    sizes = [weight.size(dim), weight.numel() // weight.size(dim)]
    if _tsi.is_uninitialized(weight):
        return [_tsi.new_uninitialized((size,), weight.dtype) for size in sizes]
    return [_unit(torch.randn(size, dtype=weight.dtype), eps) for size in sizes]


def _refine(vector, matrix, other, eps):
    """Half a step of the power method, in place."""
    vector.copy_(_unit(torch.mv(matrix.detach(), other), eps))


def _scaled(weight, matrix, u, v):
    return weight / torch.dot(u.clone(), torch.mv(matrix, v.clone()))


class SpectralNorm:
    def __init__(self, name="weight", n_power_iterations=1, dim=0, eps=1e-12):
        self.name = name
        self.n_power_iterations = n_power_iterations
        self.dim = dim
        self.eps = eps

    def compute_weight(self, module, do_power_iteration):
        weight, u, v = [getattr(module, self.name + suffix) for suffix in ("_orig", "_u", "_v")]
        if _tsi.is_uninitialized(weight):
            return _tsi.new_uninitialized(weight.shape, weight.dtype)
        matrix = _as_matrix(weight, self.dim)
        for _ in range(self.n_power_iterations if do_power_iteration else 0):
            _refine(v, matrix.t(), u, self.eps)
            _refine(u, matrix, v, self.eps)
        return _scaled(weight, matrix, u, v)

    def __call__(self, module, inputs):
        setattr(module, self.name, self.compute_weight(module, module.training))


def spectral_norm(module, name="weight", n_power_iterations=1, eps=1e-12, dim=None):
    hook = SpectralNorm(name, n_power_iterations, _output_dim(module, dim), eps)
    weight = module._parameters.pop(name)
    u, v = _first_vectors(weight, hook.dim, eps)
    module.register_parameter(name + "_orig", weight)
    module.register_buffer(name + "_u", u)
    module.register_buffer(name + "_v", v)
    setattr(module, name, weight.data)
    module.register_forward_pre_hook(hook)
    return module


def remove_spectral_norm(module, name="weight"):
    weight = _take_hook(module, SpectralNorm, name).compute_weight(module, False)
    for suffix in ("", "_orig", "_u", "_v"):
        delattr(module, name + suffix)
    module.register_parameter(name, Parameter(weight.data))
    return module
