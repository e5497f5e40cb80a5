import torch


def main() -> None:
    print(torch.ones(2, 3).sum(2))
