# What programs ask about a tensor. A sparse one is an object, and answers for itself.


@getter
def is_sparse(self: Tensor) -> bool:
    return False


@getter
def is_quantized(self: Tensor) -> bool:
    return False


@getter
def is_meta(self: Tensor) -> bool:
    return False


@getter
def is_mps(self: Tensor) -> bool:
    return False


@getter
def layout(self: Tensor) -> int:
    return torch.jagged if self.is_nested and prim.is_jagged(self) else torch.strided


def is_autocast_enabled() -> bool:
    return False


def set_grad_enabled(mode: bool) -> None:
    prim.swap_grad_mode(mode)
