# The `out=` forms that convert nothing, as in PyTorch. Other operators get theirs from the compiler.


def _assign_exactly(name: str, out: Tensor, result: Tensor) -> Tensor:
    if out.dtype != result.dtype:
        raise RuntimeError(f"{name}: out must be {result.dtype}, not {out.dtype}")
    for size, stride in zip(out.size(), out.stride()):
        if size > 1 and stride == 0:
            raise RuntimeError(f"{name}: several elements of out share their memory; clone() it first")
    return prim.assign_out(out, result)


def complex(real: Tensor, imag: Tensor, *, out: Tensor) -> Tensor:
    return _assign_exactly("complex", out, torch.complex(real, imag))


def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor) -> Tensor:
    return _assign_exactly("gather", out, input.gather(dim, index))


def index_select(input: Tensor, dim: int, index: Tensor, *, out: Tensor) -> Tensor:
    return _assign_exactly("index_select", out, input.index_select(dim, index))


def masked_select(input: Tensor, mask: Tensor, *, out: Tensor) -> Tensor:
    return _assign_exactly("masked_select", out, input.masked_select(mask))


def multinomial(input: Tensor, num_samples: int, replacement: bool = False, *, out: Tensor) -> Tensor:
    return _assign_exactly("multinomial", out, input.multinomial(num_samples, replacement))


def polar(abs: Tensor, angle: Tensor, *, out: Tensor) -> Tensor:
    return _assign_exactly("polar", out, torch.polar(abs, angle))


def take(input: Tensor, index: Tensor, *, out: Tensor) -> Tensor:
    return _assign_exactly("take", out, input.take(index))
