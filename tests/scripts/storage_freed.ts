"""Every way to read freed storage is an error at the line that reads, and only for the example that freed it."""

import torch
from torch import Tensor


def forward(how: str) -> Tensor:
    x = torch.arange(4.0) + len(how)
    view = x[1:]
    if how != "kept":
        x.untyped_storage().resize_(8 if how == "shrunk" else 0)
    if how == "fused":
        doubled = view * 2
        return doubled + 1
    if how == "unused":
        view.exp()
        return torch.zeros(1)
    if how == "item":
        return torch.tensor(view[0].item())
    if how == "print":
        print(view)
    if how == "write":
        view.zero_()
    if how == "stack":
        return torch.stack([view for _ in range(20)])
    if how == "shrunk":
        return x[:2].clone()
    return view


def main() -> None:
    print(forward("kept"))
    print(forward("shrunk"))
    print(forward("unused"))
