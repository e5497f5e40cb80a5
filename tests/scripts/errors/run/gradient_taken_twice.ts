import torch


def main() -> None:
    y = torch.ones(2).requires_grad_().exp().sum()
    y.backward()
    y.backward()
