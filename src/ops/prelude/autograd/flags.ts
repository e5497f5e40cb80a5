# Which tensors take part in gradients.


@method
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    if requires_grad and not _is_inexact(self.dtype):
        raise RuntimeError(f"only floating-point and complex tensors can require gradients, not {self.dtype}")
    prim.track(self, requires_grad, False)
    return self


@setter
def requires_grad(self: Tensor, wanted: bool) -> None:
    self.requires_grad_(wanted)


# The modes that `with torch.no_grad():` and its like set.
def _no_grad_mode() -> bool:
    return False


def _enable_grad_mode() -> bool:
    return True


def _inference_grad_mode(mode: bool = True) -> bool:
    return not mode


def _given_grad_mode(mode: bool) -> bool:
    return mode


# What the compiler calls where a gradient is used as a tensor.
def _present_gradient(gradient: Optional[Tensor]) -> Tensor:
    if gradient is None:
        raise RuntimeError("this gradient is None, but is used as a tensor")
    return gradient


def _present_gradients(gradients: List[Optional[Tensor]]) -> List[Tensor]:
    return [_present_gradient(gradient) for gradient in gradients]


@method
def detach_(self: Tensor) -> Tensor:
    prim.track(self, False, True)
    return self


@setter
def data(self: Tensor, data: Tensor) -> None:
    if self.is_set_to(data):
        return
    prim.become(self, data.detach())


# For a composite that declares its own derivative, so that its parts are not recorded.
def _untracked(x: Tensor) -> Tensor:
    return x.detach() if prim.is_recording() else x


# A result that counts as computed from `source`, as in PyTorch, though its slope is zero.
def _flat_in(source: Tensor, result: Tensor) -> Tensor:
    return prim.derived(result, "flat(source)", source)


def _d_flat_source(source_like: Tensor) -> Tensor:
    return _zero_gradient(source_like)
