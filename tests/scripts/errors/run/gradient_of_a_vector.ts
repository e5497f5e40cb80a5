import torch


def main() -> None:
    x = torch.ones(2).requires_grad_()
    (x * 2).backward()
