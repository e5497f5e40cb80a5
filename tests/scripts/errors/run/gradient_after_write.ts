import torch


def main() -> None:
    y = torch.ones(2).requires_grad_().exp()
    y.add_(1)
    y.sum().backward()
