import torch


def main() -> None:
    print(torch.ones(2).sum(dimension=0))
