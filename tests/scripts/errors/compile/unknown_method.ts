import torch


def main() -> None:
    print(torch.ones(2).reshap(1, 2))
