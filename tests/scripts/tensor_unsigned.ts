# uint16, uint32 and uint64: conversions, and the operators that PyTorch has for them.
import torch
from torch import Tensor


def show(x: Tensor) -> None:
    print(x, x.dtype, x.element_size(), x.is_signed())
    print(x.long(), x.short(), x.bool(), x.to(torch.uint16), x.to(torch.uint64))
    print([float(x[i]) for i in range(4)], float(x.float()[3]), float((x / 2)[2]))
    print(x * x, x * 3, x == 5, x.sum(), x.cumsum(0))
    print(torch.cat([x[2:], x[:1]]), x[x != 5], x[:3].double().to(x.dtype))


def main() -> None:
    show(torch.tensor([0, 5, 1 << 15, -1]).to(torch.uint16))
    show(torch.tensor([0, 5, 1 << 31, -1]).to(torch.uint32))
    show(torch.tensor([0, 5, -1 << 63, -1]).to(torch.uint64))
