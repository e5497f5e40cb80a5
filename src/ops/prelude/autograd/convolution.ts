# Derivatives of convolution.


# Filters and channels trade places within each group, and the taps run backwards.
def _mirrored_filters(weight: Tensor, groups: int) -> Tensor:
    taps = weight.flatten(2).flip([2]).unflatten(0, [groups, weight.size(0) // groups])
    return taps.transpose(1, 2).flatten(0, 1).unflatten(2, weight.shape[2:])


def _d_convolution_input(
    grad: Tensor,
    input_like: Tensor,
    weight: Tensor,
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Tensor:
    if input_like.numel() == 0:
        return _zero_gradient(input_like)
    window = _window(weight.dim() - 2, weight.shape[2:], stride, padding, dilation, "convolution")
    margins = [_window_span(window, axis) - 1 - window.padding[axis] for axis in range(weight.dim() - 2)]
    if max(stride) == 1 and min(margins) >= 0:
        return prim.convolution(grad, _mirrored_filters(weight, groups), None, [1], margins, dilation, groups)
    return _overlap_add(_spread_taps(grad, weight, groups), input_like.shape[2:], window, "convolution")


# Images and channels trade places, and so do stride and dilation.
def _d_convolution_weight(
    grad: Tensor,
    input: Tensor,
    weight_like: Tensor,
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Tensor:
    if input.numel() == 0:
        return _zero_gradient(weight_like)
    by_channel = input.unflatten(1, [groups, weight_like.size(1)]).transpose(0, 2).flatten(1, 2)
    taps = prim.convolution(by_channel, grad.transpose(0, 1), None, dilation, padding, stride, groups).transpose(0, 1)
    for dim in range(2, weight_like.dim()):
        taps = taps.narrow(dim, 0, weight_like.size(dim))
    return taps.contiguous()


def _d_convolution_bias(grad: Tensor, bias_like: Tensor) -> Tensor:
    if grad.numel() == 0:
        return _zero_gradient(bias_like)
    return prim.reduce(grad.flatten(2), "sum", [0, 2], False)
