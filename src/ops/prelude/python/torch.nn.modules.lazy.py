"""Layers that take the size of their input from the checkpoint."""

import _tsi
import torch.nn.modules.batchnorm as batchnorm
import torch.nn.modules.conv as conv
import torch.nn.modules.instancenorm as instancenorm
import torch.nn.modules.linear as linear
from torch.nn.modules.module import _saved_tensors


def _lazy(layer, size_name, input_size):
    class Lazy(layer):
        cls_to_become = layer

        def __init__(self, *args, **kwargs):
            super().__init__(0, *args, **kwargs)

        def _load_from_state_dict(self, state_dict, prefix, *rest):
            for name, tensor in _saved_tensors(self):
                if prefix + name in state_dict and tensor.numel() == 0:
                    shape = list(state_dict[prefix + name].shape)
                    fitted = [given if own == 0 else own for own, given in zip(tensor.shape, shape, strict=False)]
                    tensor.data = _tsi.new_uninitialized(fitted, tensor.dtype)
                    setattr(self, size_name, input_size(self, tensor))
            self.__class__ = layer
            self._load_from_state_dict(state_dict, prefix, *rest)

    return Lazy


def _channels(layer, weight):
    return weight.size(0) if layer.transposed else weight.size(1) * layer.groups


def _features(layer, vector):
    return vector.size(0)


LazyLinear = _lazy(linear.Linear, "in_features", lambda layer, weight: weight.size(1))
LazyConv1d, LazyConv2d, LazyConv3d, LazyConvTranspose1d, LazyConvTranspose2d, LazyConvTranspose3d = [
    _lazy(getattr(conv, kind + dims), "in_channels", _channels)
    for kind in ("Conv", "ConvTranspose")
    for dims in ("1d", "2d", "3d")
]
LazyBatchNorm1d, LazyBatchNorm2d, LazyBatchNorm3d = [
    _lazy(getattr(batchnorm, "BatchNorm" + dims), "num_features", _features) for dims in ("1d", "2d", "3d")
]


def _lazy_instance_norm(layer):
    class Lazy(_lazy(layer, "num_features", _features)):
        def __init__(self, eps=1e-5, momentum=0.1, affine=True, track_running_stats=True, device=None, dtype=None):
            super().__init__(eps, momentum, affine, track_running_stats, device, dtype)

    return Lazy


LazyInstanceNorm1d, LazyInstanceNorm2d, LazyInstanceNorm3d = [
    _lazy_instance_norm(getattr(instancenorm, "InstanceNorm" + dims)) for dims in ("1d", "2d", "3d")
]
