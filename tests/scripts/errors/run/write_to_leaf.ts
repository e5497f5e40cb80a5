import torch


def main() -> None:
    x = torch.ones(2).requires_grad_()
    with torch.no_grad():
        x.add_(1)
    (x * 2).add_(1)
    x[:1].add_(1)
