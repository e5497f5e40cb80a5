# The derivatives that clamps and activations declare. Composed, they would be NaN where an untaken form overflows, or
# differ from PyTorch's at a corner.


def _d_clamp_min_self(grad: Tensor, self: Tensor, bound: Operand) -> Tensor:
    return torch.where(self >= bound, grad, 0.0)


def _d_clamp_min_bound(grad: Tensor, self: Tensor, bound: Tensor) -> Tensor:
    return torch.where(self < bound, grad, 0.0)


def _d_clamp_max_self(grad: Tensor, self: Tensor, bound: Operand) -> Tensor:
    return torch.where(self <= bound, grad, 0.0)


def _d_clamp_max_bound(grad: Tensor, self: Tensor, bound: Tensor) -> Tensor:
    return torch.where(self > bound, grad, 0.0)


def _d_hardtanh_input(grad: Tensor, input: Tensor, low: float, high: float) -> Tensor:
    return torch.where((input <= low) | (input >= high), 0.0, grad)


def _d_hardswish_input(grad: Tensor, input: Tensor) -> Tensor:
    return torch.where(input <= -3, 0.0, torch.where(input < 3, grad * (input / 3 + 0.5), grad))


def _d_silu_input(grad: Tensor, input: Tensor) -> Tensor:
    x = _working(input)
    gate = x.sigmoid()
    return grad * gate * (1 + x * (1 - gate))


def _d_mish_input(grad: Tensor, input: Tensor) -> Tensor:
    x = _working(input)
    gate = F.softplus(x).tanh()
    return grad * (gate + x * x.sigmoid() * (1 - gate * gate))


def _d_elu_input(grad: Tensor, input: Tensor, slope: float, depth: float, rate: float) -> Tensor:
    return torch.where(input > 0, grad * slope, grad * (depth * rate) * (input.clamp_max(0.0) * rate).exp())


def _d_prelu_input(grad: Tensor, input: Tensor, slopes: Tensor) -> Tensor:
    return torch.where(input > 0, grad, grad * slopes)


def _d_prelu_slopes(grad: Tensor, input: Tensor) -> Tensor:
    return torch.where(input > 0, 0.0, grad * input)


def _d_softplus_input(grad: Tensor, input: Tensor, beta: float, threshold: float) -> Tensor:
    scaled = _working(input) * beta
    return torch.where(scaled > threshold, grad, grad * scaled.sigmoid())


def _d_logsigmoid_input(grad: Tensor, input: Tensor) -> Tensor:
    return grad * (-input).sigmoid()


# For a value that stands for `self`, though it was rounded or limited.
def _d_straight_through_self(grad: Tensor) -> Tensor:
    return grad
