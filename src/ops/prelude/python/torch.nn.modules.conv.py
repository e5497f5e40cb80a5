import torch.nn.functional as F
import torch.nn.init as init
from torch.nn.modules.linear import _reset_weight_and_bias
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _ntuple, _pair, _reverse_repeat_tuple, _single, _triple  # noqa: F401
from torch.nn.parameter import _random_parameter


def _padding_by_side(padding, kernel_size, dilation):
    """The padding as F.pad takes it."""
    if not isinstance(padding, str):
        return _reverse_repeat_tuple(padding, 2)
    sides = []
    for i, size in enumerate(kernel_size):
        total = dilation[i] * (size - 1) if padding == "same" else 0
        sides = [total // 2, total - total // 2] + sides
    return sides


# fmt: off
class _ConvNd(Module):
    def __init__(self, in_channels, out_channels, kernel_size, stride, padding, dilation, transposed, output_padding,
                 groups, bias, padding_mode, device=None, dtype=None):
        super().__init__()
        if groups <= 0 or in_channels % groups != 0 or out_channels % groups != 0:
            raise ValueError(f"groups must be positive and divide {in_channels} and {out_channels}, but is {groups}")
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(f"unknown padding_mode '{padding_mode}'")
        if isinstance(padding, str) and padding != "valid" and (padding != "same" or max(stride) != 1):
            raise ValueError(f"padding must be sizes, 'valid', or 'same' with a stride of 1, not '{padding}'")
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.transposed = transposed
        self.output_padding = output_padding
        self.groups = groups
        self.padding_mode = padding_mode
        self._reversed_padding_repeated_twice = _padding_by_side(padding, kernel_size, dilation)
        channels = (in_channels, out_channels // groups) if transposed else (out_channels, in_channels // groups)
        self.weight = _random_parameter(channels + tuple(kernel_size), dtype)
        self.register_parameter("bias", _random_parameter((out_channels,), dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self):
        _reset_weight_and_bias(self, init._calculate_fan_in_and_fan_out(self.weight)[0])


class _Conv(_ConvNd):
    def __init__(self, in_channels, out_channels, kernel_size, stride=1, padding=0, dilation=1, groups=1, bias=True,
                 padding_mode="zeros", device=None, dtype=None):
        sizes = _ntuple(self._spatial_dims)
        padding = padding if isinstance(padding, str) else sizes(padding)
        super().__init__(in_channels, out_channels, sizes(kernel_size), sizes(stride), padding, sizes(dilation), False,
                         sizes(0), groups, bias, padding_mode, device, dtype)

    def _conv_forward(self, input, weight, bias):
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = (0,) * self._spatial_dims
        return self._convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input):
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTransposeNd(_ConvNd):
    def _output_padding(self, input, output_size, stride, padding, kernel_size, num_spatial_dims, dilation=None):
        if output_size is None:
            return self.output_padding
        extra = []
        for i in range(-num_spatial_dims, 0):
            reach = (1 if dilation is None else dilation[i]) * (kernel_size[i] - 1) + 1
            size = output_size[i] - ((input.size(i) - 1) * stride[i] - 2 * padding[i] + reach)
            if size < 0 or size >= stride[i]:
                raise ValueError("this input cannot give the output_size that was asked for")
            extra.append(size)
        return extra


class _ConvTranspose(_ConvTransposeNd):
    def __init__(self, in_channels, out_channels, kernel_size, stride=1, padding=0, output_padding=0, groups=1,
                 bias=True, dilation=1, padding_mode="zeros", device=None, dtype=None):
        if padding_mode != "zeros":
            raise ValueError("a transposed convolution pads only with zeros")
        sizes = _ntuple(self._spatial_dims)
        super().__init__(in_channels, out_channels, sizes(kernel_size), sizes(stride), sizes(padding), sizes(dilation),
                         True, sizes(output_padding), groups, bias, padding_mode, device, dtype)

    def forward(self, input, output_size=None):
        extra = self._output_padding(input, output_size, self.stride, self.padding, self.kernel_size,
                                     self._spatial_dims, self.dilation)
        return self._convolve(input, self.weight, self.bias, self.stride, self.padding, extra, self.groups,
                              self.dilation)
# fmt: on


class Conv1d(_Conv):
    _spatial_dims = 1
    _convolve = staticmethod(F.conv1d)


class Conv2d(_Conv):
    _spatial_dims = 2
    _convolve = staticmethod(F.conv2d)


class Conv3d(_Conv):
    _spatial_dims = 3
    _convolve = staticmethod(F.conv3d)


class ConvTranspose1d(_ConvTranspose):
    _spatial_dims = 1
    _convolve = staticmethod(F.conv_transpose1d)


class ConvTranspose2d(_ConvTranspose):
    _spatial_dims = 2
    _convolve = staticmethod(F.conv_transpose2d)


class ConvTranspose3d(_ConvTranspose):
    _spatial_dims = 3
    _convolve = staticmethod(F.conv_transpose3d)
