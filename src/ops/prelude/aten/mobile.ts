# The float layers that optimize_for_mobile() packs, each with the bounds of the activation that followed it.


def _bounded(x: Tensor, low: Optional[Scalar], high: Optional[Scalar]) -> Tensor:
    return x if low is None and high is None else x.clamp(low, high)


class _MobileLinear:
    def __init__(self, state: Tuple[Tensor, Optional[Tensor], Optional[Scalar], Optional[Scalar]]):
        self.state = state

    def __setstate__(self, state: Tuple[Tensor, Optional[Tensor], Optional[Scalar], Optional[Scalar]]) -> None:
        _check_packed(state[0], state[1], 2)
        self.state = state

    def run(self, x: Tensor) -> Tensor:
        weight, bias, low, high = self.state
        return _bounded(F.linear(x, weight, bias), low, high).detach()


_MobileConvState = Tuple[
    Tensor, Optional[Tensor], List[int], List[int], List[int], int, Optional[Scalar], Optional[Scalar]
]


class _MobileConv:
    def __init__(self, state: _MobileConvState):
        self.state = state

    def __setstate__(self, state: _MobileConvState) -> None:
        _check_packed(state[0], state[1], 4)
        self.state = state

    def run(self, x: Tensor) -> Tensor:
        weight, bias, stride, padding, dilation, groups, low, high = self.state
        _require_rank("conv2d_clamp_run", x, 4)
        return _bounded(F.conv2d(x, weight, bias, stride, padding, dilation, groups), low, high).detach()


_MobileTransposedState = Tuple[
    Tensor, Optional[Tensor], List[int], List[int], List[int], List[int], int, Optional[Scalar], Optional[Scalar]
]


class _MobileTransposedConv:
    def __init__(self, state: _MobileTransposedState):
        self.state = state

    def __setstate__(self, state: _MobileTransposedState) -> None:
        _check_packed(state[0], None, 4)
        self.state = state

    def run(self, x: Tensor) -> Tensor:
        weight, bias, stride, padding, extra, dilation, groups, low, high = self.state
        _require_rank("conv2d_transpose_clamp_run", x, 4)
        y = F.conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation)
        return _bounded(y, low, high).detach()
