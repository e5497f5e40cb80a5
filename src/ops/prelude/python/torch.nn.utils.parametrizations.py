import _tsi
import torch.nn.functional as F
from torch.nn.modules.module import Module
from torch.nn.utils.parametrize import register_parametrization
from torch.nn.utils.spectral_norm import _as_matrix, _first_vectors, _output_dim, _refine, _scaled
from torch.nn.utils.weight_norm import _magnitude, _normalized


class _WeightNorm(Module):
    def __init__(self, dim=0):
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g, weight_v):
        return _normalized(weight_g, weight_v, self.dim)

    def right_inverse(self, weight):
        return _magnitude(weight, self.dim), weight


class _SpectralNorm(Module):
    def __init__(self, weight, n_power_iterations=1, dim=0, eps=1e-12):
        super().__init__()
        self.n_power_iterations = n_power_iterations
        self.dim = dim % weight.dim()
        self.eps = eps
        self.is_vector = weight.dim() == 1
        if not self.is_vector:
            u, v = _first_vectors(weight, self.dim, eps)
            self.register_buffer("_u", u)
            self.register_buffer("_v", v)
            if not _tsi.is_uninitialized(weight):
                self._power_method(_as_matrix(weight, self.dim), 15)

    def _power_method(self, matrix, steps):
        for _ in range(steps):
            _refine(self._u, matrix, self._v, self.eps)
            _refine(self._v, matrix.t(), self._u, self.eps)

    def forward(self, weight):
        if _tsi.is_uninitialized(weight):
            return _tsi.new_uninitialized(weight.shape, weight.dtype)
        if self.is_vector:
            return F.normalize(weight, dim=0, eps=self.eps)
        matrix = _as_matrix(weight, self.dim)
        if self.training:
            self._power_method(matrix, self.n_power_iterations)
        return _scaled(weight, matrix, self._u, self._v)


def weight_norm(module, name="weight", dim=0):
    def take_older_keys(state_dict, prefix, *rest):
        if f"{prefix}{name}_g" in state_dict and f"{prefix}{name}_v" in state_dict:
            state_dict[f"{prefix}parametrizations.{name}.original0"] = state_dict.pop(f"{prefix}{name}_g")
            state_dict[f"{prefix}parametrizations.{name}.original1"] = state_dict.pop(f"{prefix}{name}_v")

    module._register_load_state_dict_pre_hook(take_older_keys)
    return register_parametrization(module, name, _WeightNorm(dim))


def spectral_norm(module, name="weight", n_power_iterations=1, eps=1e-12, dim=None):
    scaling = _SpectralNorm(getattr(module, name), n_power_iterations, _output_dim(module, dim), eps)
    return register_parametrization(module, name, scaling)
