import torch


def main() -> None:
    x = torch.ones(2).requires_grad_()
    x.add_(1)
    x.sum().backward()
