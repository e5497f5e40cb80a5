import torch
from torch import set_grad_enabled as track

track(False)


def main() -> None:
    print((torch.ones(1, requires_grad=True) * 2).requires_grad)
